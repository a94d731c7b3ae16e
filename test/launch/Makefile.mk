LAUNCH_TESTS = test/launch/binding.sh test/launch/client.sh test/launch/container.sh \
	test/launch/hydra.sh test/launch/options.sh test/launch/scale.sh test/launch/signals.sh \
	test/launch/startup.sh test/launch/status.sh test/launch/streams.sh \
	test/launch/hosts.sh test/launch/tree.sh
TESTS += $(LAUNCH_TESTS)
EXTRA_DIST += $(LAUNCH_TESTS) test/launch/common.sh test/launch/strict_server.py \
	test/launch/terminal.py test/launch/mock-ssh test/launch/across.sh

check_PROGRAMS += test/launch/actor test/launch/exchange
# A real executable, not libtool's script, since the tests trace and signal it.
test_launch_actor_LDFLAGS = -no-install
test_launch_exchange_LDADD = libcore.la
