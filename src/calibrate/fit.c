/* fit.c - from measured times to the segments of a machine file.
 *
 * In the model a message takes os + latency + transfer + or. In an exchange the transfers are
 * slower by a `crowding` between 1 and 2, if the two directions hinder each other. A real library
 * overlaps these parts, so their measured times need not add up. The fit keeps the total of an
 * exchange, and divides it so that the time one way is right too, as far as that can be.
 */
#include "calibrate/calibrate.h"

#include <math.h>

/* A further segment must lower the sum of squared relative errors by this much. */
static const double price_of_segment = 0.02;

typedef struct {
    const double *bytes, *times;
    const double *scale; /* to which errors are relative */
} Points;

static double error_of(Points points, int first, int end, Model_segment line)
{
    double sum = 0;
    for (int i = first; i < end; i++)
        sum += pow(
            (line.fixed + line.per_byte * points.bytes[i] - points.times[i]) / points.scale[i], 2);
    return sum;
}

/* Weighted least squares, with neither coefficient below 0. */
static Model_segment fit_line(Points points, int first, int end)
{
    double w = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (int i = first; i < end; i++) {
        double weight = 1 / pow(points.scale[i], 2), bytes = points.bytes[i];
        w += weight;
        x += weight * bytes;
        y += weight * points.times[i];
        xx += weight * bytes * bytes;
        xy += weight * bytes * points.times[i];
    }
    double above = first ? points.bytes[first - 1] : -1;
    double slope = end - first > 1 ? (w * xy - x * y) / (w * xx - x * x) : 0;
    if (!(slope > 0))
        return (Model_segment){above, y / w, 0};
    if (slope * x > y)
        return (Model_segment){above, 0, xy / xx};
    return (Model_segment){above, (y - slope * x) / w, slope};
}

/* The best cuts, by dynamic programming. A segment has two points at least. */
static Model_curve fit_curve(Points points, int count)
{
    double least[MOST_SIZES + 1] = {0};
    int last_cut[MOST_SIZES + 1] = {0}, segments[MOST_SIZES + 1] = {0};
    for (int end = 1; end <= count; end++) {
        least[end] = INFINITY;
        for (int first = 0; first < MPIU_MAX(end - 1, 1); first += first ? 1 : 2) {
            double error = least[first] + price_of_segment +
                           error_of(points, first, end, fit_line(points, first, end));
            if (error < least[end]) {
                least[end] = error;
                last_cut[end] = first;
                segments[end] = segments[first] + 1;
            }
        }
    }
    Model_curve curve = {.count = segments[count]};
    for (int end = count; end; end = last_cut[end])
        curve.segments[segments[end] - 1] = fit_line(points, last_cut[end], end);
    return curve;
}

/* Of the longest messages, which are nearly all transfer. */
static double crowding_of(const Survey *survey)
{
    const int longest = 5;
    double mean = 0;
    for (int i = survey->sizes - longest; i < survey->sizes; i++)
        mean += survey->times[TIME_EXCHANGE][i] / survey->times[TIME_ONE_WAY][i] / longest;
    return mean < 1.15 ? 1 : MPIU_MIN(mean, 2);
}

static void fit_overheads(const Survey *survey, double crowding, Model_costs *costs)
{
    const double *one_way = survey->times[TIME_ONE_WAY], *exchange = survey->times[TIME_EXCHANGE];
    double send[MOST_SIZES], recv[MOST_SIZES];
    for (int i = 0; i < survey->eager_sizes; i++) {
        double both = survey->times[TIME_SEND][i] + survey->times[TIME_RECV][i];
        double room = MPIU_MAX(exchange[i] - costs->latency, 0), kept = MPIU_MIN(both, room);
        if (crowding > 1) {
            double transfers = (exchange[i] - one_way[i]) * crowding / (crowding - 1);
            kept = MPIU_MIN(kept, MPIU_MAX(room - transfers, kept / 4));
        }
        send[i] = survey->times[TIME_SEND][i] * kept / both;
        recv[i] = survey->times[TIME_RECV][i] * kept / both;
    }
    costs->send = fit_curve((Points){survey->bytes, send, exchange}, survey->eager_sizes);
    costs->recv = fit_curve((Points){survey->bytes, recv, exchange}, survey->eager_sizes);

    /* A long MPI_Isend only sends an envelope. */
    costs->isend = costs->send;
    if (survey->eager_sizes && survey->eager_sizes < survey->sizes)
        costs->isend.segments[costs->isend.count++] =
            (Model_segment){survey->bytes[survey->eager_sizes - 1], send[0], 0};
}

/* The transfer takes the time that is left. A factor serves the next size too if it is near enough.
 */
static void fit_transfers(const Survey *survey, double crowding, Model_costs *costs)
{
    const double near_enough = 0.02, least = 0.005, *bytes = survey->bytes;
    Model_curve *factors = &costs->bandwidth_factor;
    double rate = 0;
    for (int i = 0; i < survey->sizes; i++) {
        double total = survey->times[TIME_EXCHANGE][i], load = bytes[i] + MODEL_ENVELOPE_BYTES;
        double left = total - costs->latency - model_curve_at(&costs->isend, bytes[i], 0) -
                      (i < survey->eager_sizes ? model_curve_at(&costs->recv, bytes[i], 0) : 0);
        left = MPIU_MAX(left, least * total);
        if (i && fabs(crowding * load / rate - left) <= near_enough * total)
            continue;
        rate = crowding * load / left;
        double above = i ? floor(sqrt(bytes[i - 1] * bytes[i])) + MODEL_ENVELOPE_BYTES : 0;
        factors->segments[factors->count++] = (Model_segment){above, rate, 0};
    }
    costs->bandwidth = rate;
    costs->duplex_bandwidth = crowding > 1 ? 2 * rate / crowding : INFINITY;
    for (int i = 0; i < factors->count; i++)
        factors->segments[i].fixed /= rate;
}

void survey_fit(const Survey *survey, Model_costs *costs)
{
    const double (*times)[MOST_SIZES] = survey->times;
    double overheads = survey->eager_sizes ? times[TIME_SEND][0] + times[TIME_RECV][0] : 0;
    double shortest = MPIU_MIN(times[TIME_ONE_WAY][0], times[TIME_EXCHANGE][0]);
    *costs = (Model_costs){.exists = true, .latency = MPIU_MAX(shortest - overheads, 0)};
    double crowding = crowding_of(survey);
    fit_overheads(survey, crowding, costs);
    fit_transfers(survey, crowding, costs);
}

double survey_predict(const Model_machine *machine, Model_way way, Time_kind kind, double bytes)
{
    const Model_costs *costs = &machine->ways[way];
    Model_message message =
        model_message(machine, way, 1, bytes, kind == TIME_EXCHANGE ? MODEL_ISEND : MODEL_SEND);
    if (kind == TIME_EXCHANGE)
        message.transfer = MPIU_MAX(message.transfer, 2 * message.load / costs->duplex_bandwidth);
    return model_message_time(message);
}
