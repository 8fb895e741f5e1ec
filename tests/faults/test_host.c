/* The limits of containers and of systemd's units, in made-up trees of control groups. */
#include "engine/os/host.h"
#include "tests/support/support.h"

#ifdef LP_PLAIN_POSIX
Test(host, control_groups) {
    cr_skip_test("the plain POSIX variant reads no control groups");
}
#else
static lp_host limited(const char *membership) {
    lp_host host = {64, 1e12};
    lp_host_limit(&host, test_write_text("membership", membership), test_path("groups"));
    return host;
}

Test(host, the_tightest_of_nested_groups_counts) {
    test_write_text("groups/farm.slice/cpu.max", "250000 100000\n");
    test_write_text("groups/farm.slice/memory.max", "max\n");
    test_write_text("groups/farm.slice/a:b.service/cpu.max", "max 100000\n");
    test_write_text("groups/farm.slice/a:b.service/memory.max", "5000000\n");
    test_write_text("groups/other.slice/memory.max", "1\n");
    lp_host host = limited("0::/farm.slice/a:b.service\n");
    cr_assert(host.cores == 2.5 && host.memory == 5000000);
    host = limited("0::/\n");
    cr_assert(host.cores == 64 && host.memory == 1e12);
}

Test(host, version_1_is_read_where_a_container_sees_only_its_own_group) {
    test_write_text("groups/cpu/cpu.cfs_quota_us", "50000\n");
    test_write_text("groups/cpu/cpu.cfs_period_us", "100000\n");
    test_write_text("groups/memory/memory.limit_in_bytes", "9223372036854771712\n");
    test_write_text("groups/memory/docker/memory.limit_in_bytes", "7000000\n");
    lp_host host = limited("5:cpuset:/\n4:cpu,cpuacct:/docker/1\n3:memory:/docker/1\nnonsense\n");
    cr_assert(host.cores == 0.5 && host.memory == 7000000);
}
#endif
