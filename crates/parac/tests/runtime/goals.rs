//! Goals, cells, dispatch and the simulator.

use crate::scenes::Scenes;
use serde_json::Value;

const EVERYWHERE: &str = "recursions environment backward nested placed in_processes halo";

fn program() -> Scenes {
    Scenes::of("goals.c", "-DSIMULATED")
}

fn stats(scenes: &Scenes, settings: &str, scene: &str) -> Value {
    scenes.folder.stats(&format!("{settings} timeout 100 ./program {scene}"))
}

fn figure(stats: &Value, key: &str) -> f64 {
    stats[key].as_f64().unwrap()
}

#[test]
fn goals_work_on_any_number_of_threads_and_with_any_policy() {
    let scenes = Scenes::of("goals.c", "");
    scenes.succeeds(&[1, 2, 7, 32], EVERYWHERE);
    scenes.succeeds(&[1, 3], "forward in_threads");
    for policy in ["random", "idle", "least"] {
        let settings = format!("PARAC_DISPATCH={policy} PARAC_DISPATCH_RATE=.01");
        assert!(figure(&stats(&scenes, &settings, EVERYWHERE), "dispatched") > 100.0);
    }
}

#[test]
fn recursion_makes_few_goals_and_still_shares_its_work() {
    let scenes = Scenes::of("goals.c", "");
    assert_eq!(stats(&scenes, "PARAC_THREADS=1", "large")["goals"], 0);
    scenes.succeeds(&[2], "unbalanced");
    for (scene, spawns) in [("large", 63e6), ("small", 3e6)] {
        let stats = stats(&scenes, "PARAC_THREADS=2", scene);
        assert!((1.0..spawns / 10.0).contains(&figure(&stats, "goals")), "{scene}: {stats}");
        assert_eq!(stats["busy"].as_array().unwrap().len(), 2);
        assert!((0.001..=1.0).contains(&stats["busy"][0].as_f64().unwrap()), "{stats}");
    }
}

#[test]
fn recursion_that_fits_the_serial_stack_still_fits() {
    let script = "ulimit -s 65536; for n in 1 2 7; do PARAC_THREADS=$n ./program deep; done
                  ulimit -v 1000000; ./program deep";
    Scenes::of("goals.c", "").folder.run(script);
}

#[test]
fn errors_name_their_lines() {
    let scenes = program();
    for machine in ["PARAC_THREADS=1", "PARAC_THREADS=3", "PARAC_SIMULATE=4"] {
        let fails = |scene, expected: &[&str]| scenes.fails(machine, scene, expected);
        fails("bound_twice", &["<bind>: this cell is already bound: it was bound at <first>"]);
        let reader = "<read>: the goal spawned at <spawn> waits for a cell to be bound";
        fails("never_bound", &["deadlock", reader, "<join>: the main process waits for its goals"]);
        fails("too_large", &["<read>: value too large", "12 bytes at <large>"]);
        fails("freed", &["<read>: this cell was freed"]);
        fails("out_of_range", &["<range>: processor -1 is out of range"]);
    }
    for setting in ["DISPATCH=best", "DISPATCH_RATE=1.5", "SEED=x", "SIMULATE=0"] {
        let outcome = scenes.play(&format!("PARAC_{setting}"), "nested");
        assert!(
            outcome.status == 0 && outcome.errors.contains(&format!("ignoring PARAC_{setting}"))
        );
    }
}

#[test]
fn a_simulation_repeats_exactly_and_follows_its_settings() {
    let scenes = program();
    let simulate =
        |settings: &str, scene| stats(&scenes, &format!("PARAC_SIMULATE=16 {settings}"), scene);
    for policy in ["steal", "random", "idle", "least"] {
        let with_seed =
            |seed| simulate(&format!("PARAC_DISPATCH={policy} PARAC_SEED={seed}"), "in_processes");
        assert_eq!(with_seed(1), with_seed(1));
        assert_ne!(with_seed(1), with_seed(2));
    }
    simulate("", EVERYWHERE);
    simulate("", "in_virtual_order");
    for rate in [0.0, 0.1, 1.0] {
        let stats =
            simulate(&format!("PARAC_DISPATCH=random PARAC_DISPATCH_RATE={rate}"), "in_processes");
        let share = figure(&stats, "dispatched") / figure(&stats, "goals");
        assert!((share - rate).abs() < 0.01, "{stats}");
    }
    let usual = simulate("", "placed");
    assert!((0.001..0.00101).contains(&figure(&usual, "virtual_seconds")), "{usual}");
    assert!(figure(&usual, "speed_up") > 15.9 && figure(&usual, "utilization") > 0.99);
    for slower in [
        "LATENCY=9000",
        "DISPATCH=9000",
        "SUSPENSION=9000",
        "RESUMPTION=9000",
        "BANDWIDTH=1",
        "CLOCK=1000",
    ] {
        let stats = simulate(&format!("PARAC_SIMULATE_{slower}"), "placed");
        assert!(figure(&stats, "virtual_seconds") > figure(&usual, "virtual_seconds"), "{slower}");
    }
}

#[test]
fn a_halo_exchange_is_simulated_on_thousands_of_elements() {
    let stats = stats(&program(), "PARAC_SIMULATE=4096", "halo");
    assert_eq!(stats["messages"], 4096 * 20);
    assert_eq!(stats["busy"].as_array().unwrap().len(), 4096);
    assert!(figure(&stats, "speed_up") > 2000.0, "{stats}");
}

#[test]
fn thread_sanitizer_sees_what_goals_and_cells_order() {
    let scenes = Scenes::of("goals.c", "-g -fsanitize=thread");
    scenes.succeeds(&[1, 3], "environment backward placed in_processes");
}
