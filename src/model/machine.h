/* machine.h - what things cost on a machine, as its machine file says. Needs no running job.
 *
 * The one cost model of the selector, the simulator and the tools. Times are in seconds, sizes in
 * bytes. Whatever a file leaves out costs nothing.
 */
#pragma once

#include "util/torus.h"

enum {
    MODEL_FORMAT = 1, /* the newest that this release reads */
    MODEL_MOST_SEGMENTS = 64,
    MODEL_ENVELOPE_BYTES = 16,
    MODEL_FAULT_BYTES = 400
};

/* Applies to sizes strictly above `above`, up to and including the next segment's. */
typedef struct {
    double above, fixed, per_byte;
} Model_segment;

typedef struct {
    int count;
    Model_segment segments[MODEL_MOST_SEGMENTS]; /* by rising `above` */
} Model_curve;

typedef enum {
    MODEL_NETWORK, /* between nodes: a torus, or else a switch */
    MODEL_NODE,    /* between the ranks of a node */
    MODEL_TREE,    /* between nodes, for the tree's protocols */
    MODEL_GI,      /* between nodes, for the global interrupt */
    MODEL_WAYS
} Model_way;

/* A bandwidth that the file leaves out is infinite. */
typedef struct {
    bool exists;                   /* the file has a key of this way */
    Model_curve send, isend, recv; /* os, ois and or: time of the CPU */
    Model_curve latency_factor, bandwidth_factor;
    double latency, hop_latency;
    double bandwidth;        /* of one link, one way */
    double duplex_bandwidth; /* all that one end, a node or a rank of it, sends and receives */
} Model_costs;

typedef struct {
    bool is_wired;         /* else a switch joins the nodes */
    int extent[MPIU_AXES]; /* 0 for the most cubic shape */
} Model_shape;

typedef struct {
    Model_costs ways[MODEL_WAYS];
    double interface_bandwidth; /* into a node, and out of it */
    double memory_bandwidth;    /* of all messages within a node */
    double async_below, detached_below;
    double iprobe, test, wtime;
    bool polls_grow;
    double compute_scale, cpu_threshold;
    Model_shape torus;
    int ranks_per_node; /* 0 if the file does not say */
    int format;
} Model_machine;

/* False, with a message that names the file, the line and the cause. */
bool model_machine_read(const char *path, Model_machine *machine, char fault[MODEL_FAULT_BYTES]);

/* The same from a stream, which `name` stands for in the message. */
bool model_machine_parse(FILE *stream, const char *name, Model_machine *machine,
                         char fault[MODEL_FAULT_BYTES]);

/* ---- Costs */

double model_curve_at(const Model_curve *curve, double bytes, double below_all);

/* The way between two nodes for traffic that would take `wanted` if the machine had it. */
Model_way model_way(const Model_machine *machine, bool same_node, Model_way wanted);

/* The steps along one axis by the shorter way round: negative if that is downwards. */
int model_steps(int from, int to, int extent);

/* The links of the torus between two nodes. 1 through a switch. */
int model_hops(const Model_machine *machine, const int extent[], const int from[], const int to[]);

typedef enum {
    MODEL_SEND,
    MODEL_SSEND,
    MODEL_ISEND,
    MODEL_ISSEND
} Model_call;

/* The cost of one message, in the order in which it is paid. */
typedef struct {
    double send;      /* of the sender's CPU */
    double latency;   /* until its first byte arrives */
    double load;      /* the bytes that it puts on each link, after the bandwidth factor */
    double transfer;  /* for those, if it has the links to itself */
    double recv;      /* of the receiver's CPU */
    bool is_detached; /* the send is complete at once; else when the data has arrived */
    bool is_async;    /* the data moves at once; else when the receive has been posted */
} Model_message;

Model_message model_message(const Model_machine *machine, Model_way way, int hops, double bytes,
                            Model_call call);

/* From the send's call to the end of a receive that was waiting. */
static inline double model_message_time(Model_message message)
{
    return message.send + message.latency + message.transfer + message.recv;
}
