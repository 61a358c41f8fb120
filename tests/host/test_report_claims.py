"""Each verdict, and the things that must not pass for an effect."""
import random

import pytest

from reporting import report
from synthetic import CACHES, Log, experiment, run_trials

CLAIMS = ["alu", "cache", "missrate", "retention", "governor"]


def arms(*specs, trials=120, shuffle=True, log=None):
    """Each spec is (loop, share of steps that fault, keywords of Log.step)."""
    chance, log = random.Random(1), log or Log()
    steps = [(loop, int(int((i + 1) * share) > int(i * share)), keywords)
             for loop, share, keywords in specs for i in range(trials)]
    for loop, faults, keywords in chance.sample(steps, len(steps)) if shuffle else steps:
        log.step(loop, faults, **keywords)
    return log.end()


def verdict(claim, *specs, **options):
    return report(arms(*specs, **options))["claims"][claim]["verdict"]


@pytest.mark.parametrize("claim", CLAIMS)
def test_each_claim_can_be_refuted_and_leaves_the_others_untested(claim):
    log = run_trials(Log(), experiment(claim, 0.4), 1, faults=200, trials=700)
    claims = report(log.end())["claims"]
    assert claims[claim]["verdict"] == "refuted"
    related = {"alu": "cache", "cache": "alu"}.get(claim)
    assert {claims[other]["verdict"] for other in set(CLAIMS) - {claim, related}} == {"untested"}


def test_no_fault_gives_a_bound_and_no_verdict():
    one_pass = [trial for claim in CLAIMS for trial in experiment(claim, 1)]
    claims = report(run_trials(Log(), one_pass, 1, faults=0).end(), status=0)["claims"]
    assert {claim["verdict"] for claim in claims.values()} == {"inconclusive"}
    assert all("99% bound" in claim["reason"] for claim in claims.values())


def test_the_interval_is_the_exact_one():
    """With 7 faults against none, the lower bound r solves (r / (1 + r)) ** 7 = 0.01."""
    claim = report(arms(("alu", 0, {}), ("l2", 0.35, {}), trials=20))["claims"]["alu"]
    share = 0.01 ** (1 / 7)
    assert claim["ratio"] == {"estimate": None, "low": pytest.approx(share / (1 - share)),
                              "high": None, "exact": True}
    assert claim["verdict"] == "supported"
    assert verdict("alu", ("alu", 0, {}), ("l2", 0.3, {}), trials=20) == "inconclusive"


@pytest.mark.parametrize("difference", [
    {"mhz": 4025}, {"measured": {"mv": 1150}}, {"cores": [1]}, {"load": "all", "cores": [0, 1]},
    {"ms_asked": 900}, {"undervolt_asked": 5}, {"ring_asked": 4400}, {"pace": "burst"},
    {"governor": "thermal"}, {"phase": "replay"}, {"phase": "tune"},
], ids=str)
def test_only_trials_under_equal_conditions_are_compared(difference):
    assert verdict("alu", ("alu", 0, {}), ("l2", 0.5, difference), trials=30) == "untested"


def test_more_cache_trials_at_a_bad_clock_are_no_effect():
    specs = [("alu", 0, {"mhz": 4000})] * 4 + [("l2", 0, {"mhz": 4000})]
    specs += [("alu", 0.3, {"mhz": 4400})] + [("l2", 0.3, {"mhz": 4400})] * 4
    assert verdict("alu", *specs, trials=60) == "inconclusive"


def test_longer_steps_are_no_effect():
    long = {"measured": {"ms": 500}}
    assert verdict("alu", ("alu", 0.1, {}), ("l2", 0.5, long)) == "inconclusive"
    assert verdict("alu", ("alu", 0, {}), ("l2", 0.5, long)) == "supported"


def test_a_step_counts_once_however_many_cores_and_faults_it_has():
    log = Log()
    for step in range(20):
        log.step("l2" if step % 2 else "alu", 50 * (step == 7), cores=[2, 0, 1], load="all")
    found = report(log.end())
    assert (found["steps"], found["faults"]) == (20, 50)
    assert [(arm["trials"], arm["faulted"]) for arm in found["claims"]["alu"]["arms"]] == [
        (10, 0), (10, 1)]


def test_boots_merge_by_measured_clock_and_machines_stay_apart():
    def logs(machine):
        return (arms(("alu", 0, {"mhz": 4002}), log=Log(run="0x1")),
                arms(("l2", 0.3, {"mhz": 3998}), log=Log(run="0x2", machine=machine)))
    assert report(*logs("0x11"))["claims"]["alu"]["verdict"] == "supported"
    assert report(*logs("0x22"))["claims"]["alu"]["verdict"] == "untested"


def test_machines_that_disagree_have_no_joint_verdict():
    found = report(arms(("alu", 0, {}), ("l2", 0.3, {})),
                   arms(("alu", 0.3, {}), ("l2", 0, {}), log=Log(machine="0x22")))
    assert [machine["claims"]["alu"]["verdict"] for machine in found["machines"]] == [
        "supported", "refuted"]
    assert found["claims"]["alu"]["verdict"] == "inconclusive"


def test_warming_up_is_no_effect():
    cool, hot = {"measured": {"celsius": 50}}, {"measured": {"celsius": 80}}
    assert verdict("alu", ("alu", 0, cool), ("l2", 0.3, hot), shuffle=False) == "untested"
    assert verdict("alu", ("alu", 0, cool), ("l2", 0.3, hot)) == "supported"


def test_one_burst_in_unshuffled_trials_is_no_effect():
    specs = [("alu", 0, {})] * 3 + [("l2", 0, {}), ("l2", 1, {}), ("l2", 0, {})]
    assert verdict("alu", *specs, trials=30, shuffle=False) == "inconclusive"


def test_nothing_is_refuted_where_nearly_every_trial_faults():
    assert verdict("alu", ("alu", 0.8, {}), ("l2", 0.8, {}), trials=400) == "inconclusive"


def test_the_place_counts_and_not_the_loop():
    def at(where):
        return {"fault": {"where": where}}
    assert verdict("alu", ("alu", 0.3, at("l1i")), ("l2", 0.3, {})) == "supported"
    assert verdict("alu", ("alu", 0, {}), ("l2", 0.3, at("ram"))) == "inconclusive"
    assert verdict("alu", ("alu", 0, {}), ("l2", 0.3, at("unknown"))) == "inconclusive"
    assert verdict("alu", ("alu", 0.3, at("unknown")), ("l2", 0.3, {})) == "inconclusive"
    assert verdict("alu", ("alu", 0.1, {}), ("l2", 0.5, at("unknown"))) == "inconclusive"


@pytest.mark.parametrize("weak, expected", [
    (["l1i", "l2"], "supported"), (["l1d", "l1i"], "inconclusive"), (["l2", "l3"], "inconclusive"),
    (CACHES + ["mul"], "inconclusive"), (["l1d", "l2", "mul"], "refuted"),
], ids=str)
def test_cache_needs_both_levels_ahead_of_every_unit(weak, expected):
    loops = CACHES + ["alu", "mul", "x87", "vector", "crypto"]
    specs = [(loop, 0.4 * (loop in weak), {}) for loop in loops]
    assert verdict("cache", *specs, trials=60) == expected


@pytest.mark.parametrize("top_misses, expected", [(950, "supported"), (21, "untested")])
def test_miss_rates_count_only_if_the_counters_agree(top_misses, expected):
    def setting(target, misses):
        return {"miss_target": target, "miss_side": "code",
                "measured": {"accesses": 999, "counters": {"l1i_miss": misses, "l1d_miss": target}}}
    assert verdict("missrate", ("missrate", 0, setting(0, 20)),
                   ("missrate", 0.3, setting(100, top_misses))) == expected


@pytest.mark.parametrize("short, long, expected", [
    ((0, {}), {}, "supported"),
    ((0, {}), {"measured": {"checks": 1, "void_checks": 1}}, "untested"),
    ((0, {}), {"fault": {"kind": "hang", "where": "unknown"}}, "inconclusive"),
    ((0.03, {"measured": {"checks": 1}}), {"measured": {"checks": 10}}, "inconclusive"),
    ((1, {"measured": {"checks": 1000}}), {"measured": {"checks": 1}}, "inconclusive"),
], ids=["rot", "void", "hang", "more_checks", "saturated_short_holds"])
def test_retention_counts_bad_data_for_each_valid_check(short, long, expected):
    assert verdict("retention", ("retention", short[0], {"hold_ms": 1, **short[1]}),
                   ("retention", 0.3, {"hold_ms": 9000, **long})) == expected


@pytest.mark.parametrize("share, work, expected", [
    (0.02, 500_000, "supported"), (0.1, 250_000, "refuted"), (0.02, None, "inconclusive")])
def test_the_governor_must_do_better_than_doing_less(share, work, expected):
    governed = {"governor": "counters", "measured": {"work": work}}
    assert verdict("governor", ("l2", 0.4, {"governor": "thermal"}), ("l2", share, governed),
                   trials=500) == expected


def test_the_governors_rival_is_thermal_where_there_is_one():
    specs = [("l2", 0.5, {}), ("l2", 0.05, {"governor": "counters"})]
    assert verdict("governor", *specs) == "supported"
    assert verdict("governor", *specs, ("l2", 0, {"governor": "thermal"})) != "supported"
