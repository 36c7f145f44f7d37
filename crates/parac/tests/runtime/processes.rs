//! Processes, their errors and their checks.

use crate::Folder;
use crate::scenes::Scenes;
use std::fs;

#[test]
fn every_construct_works_on_any_number_of_threads() {
    let script = "for n in 1 2 3 7 32; do PARAC_THREADS=$n timeout 100 ./program; done";
    Folder::with("processes.c").run(script);
}

#[test]
fn the_public_header_suits_old_c_and_cpp() {
    let source = "#include <parac.h>
        int main(void) {
            static sluice gate;
            size_t (*receive)(long, void *, size_t) = parac_receive;
            parac_open(&gate), parac_pass(&gate), parac_barrier(), parac_send(0, 1, \"ab\", 0);
            return receive(1, 0, 0);
        }\n";
    let folder = Folder::new();
    fs::write(folder.path("main.c"), source).unwrap();
    for language in ["c -std=c89", "c++ -std=c++98"] {
        let flags = "-pedantic-errors -Wall -Wextra -Werror";
        folder.run(&format!("clang-19 {flags} -x {language} main.c -x none runtime.o; ./a.out"));
    }
}

#[test]
fn misuse_ends_the_run_with_its_place_and_cause() {
    let scenes = Scenes::of("scenes.c", "");
    scenes.fails("", "no_such_processor", &["<create>: processor 4 is out of range", "has 4"]);
    scenes.fails("", "no_such_addressee", &["<address>: processor -1 is out of range"]);
    scenes.fails("", "no_such_target", &["<target>: processor 9 is out of range"]);
    scenes.fails("", "negative_size", &["<negative>: parallel(-1) is out of range"]);
    let too_large = ["<short>: message too large", "buffer of 4 bytes", "sent 8 bytes at <long>"];
    scenes.fails("PARAC_CHECK=ignore", "too_large", &too_large);
}

#[test]
fn a_deadlock_says_who_waits_for_what() {
    let scenes = Scenes::of("scenes.c", "");
    let expected = [
        "deadlock",
        "<stuck>: the main process waits for the processes of this parallel",
        "<inner>: the process on processor 0 (created at <stuck>) waits for a lock that \
         the process on processor 1 (created at <stuck>) took at <outer>",
        "<receive>: the process on processor 2 (created at <stuck>) waits for a message with id 42",
        "<barrier>: the process on processor 3 (created at <stuck>) waits at a barrier, for 49 of 50",
        "<pass>: the process on processor",
        "and 42 more",
    ];
    for threads in ["PARAC_THREADS=1", "PARAC_THREADS=2", "PARAC_THREADS=9"] {
        scenes.fails(threads, "deadlock", &expected);
    }
    scenes.fails("", "alone", &["<alone>: the main process waits for a sluice"]);
    scenes.fails("", "beside_a_thread", &["deadlock", "message with id 1"]);
}

#[test]
fn processes_are_cheap() {
    let scenes = Scenes::of("scenes.c", "");
    for scene in ["million", "working_loops", "ten_thousand"] {
        scenes.succeeds(&[1, 2], scene);
    }
}

#[test]
fn stacks_are_large_guarded_and_limited() {
    let scenes = Scenes::of("scenes.c", "");
    scenes.succeeds(&[2], "deep");
    assert_eq!(scenes.play("", "too_deep").status, 128 + 11);
    for scene in ["too_many", "too_many_spinning"] {
        scenes.fails("ulimit -v 4000000;", scene, &["constructs.h:", "limit on stacks"]);
    }
}

#[test]
fn idle_threads_take_work_and_then_sleep() {
    let scenes = Scenes::of("scenes.c", "");
    scenes.succeeds(&[2, 5], "idle_threads_help");
    scenes.succeeds(&[2, 5], "opener_is_busy");
    scenes.succeeds(&[3], "idle");
}

#[test]
fn processes_do_not_keep_a_finished_program_alive() {
    let scenes = Scenes::of("scenes.c", "");
    assert_eq!(scenes.play("", "exit_inside").status, 7);
    scenes.succeeds(&[3], "main_exits_first");
}

#[test]
fn the_mode_of_its_severity_decides_what_a_failed_check_does() {
    let scenes = Scenes::of("scenes.c", "");
    let who = "in the process on processor 1 (created at <checks>)";
    let warning =
        scenes.with_places(&format!("parac: f.c:20: warning: floating-point overflow, {who}"));
    let error = "parac: f.c:10: error: subscript out of bounds in `v[i]`: index 5, extent 4";
    let error = scenes.with_places(&format!("{error}, {who}"));
    let counted = format!("{warning} (the first of 3 times)\n");
    let cases = [
        ("", 1, format!("{warning}\n")),
        ("ignore", 0, String::new()),
        ("count", 0, format!("{error} (1 time)\n{counted}parac: 4 checks failed\n")),
        ("warning=count", 1, format!("{error}\n{counted}parac: 3 checks failed\n")),
        ("ignore,error=stop", 1, format!("{error}\n")),
    ];
    for (mode, status, errors) in cases {
        let outcome = scenes.play(&format!("PARAC_CHECK={mode}"), "checks");
        assert_eq!((outcome.status, outcome.errors), (status, errors), "{mode}");
    }
    scenes.fails(
        "PARAC_CHECK=error=skip",
        "checks",
        &["ignoring PARAC_CHECK=error=skip", &warning],
    );
}

#[test]
fn a_message_that_is_never_received_fails_a_check() {
    let scenes = Scenes::of("scenes.c", "");
    scenes.succeeds(&[2], "unchecked");
    let lost = "<lost>: warning: message never received: id 8, from processor 0 to processor 1";
    scenes.fails("", "lost", &[lost]);
    scenes.fails("", "lost_at_exit", &["<last>: warning: message never received: id 9"]);
}

#[test]
fn statistics_count_messages_and_waits() {
    let folder = Scenes::of("scenes.c", "").folder;
    let stats = folder.stats("./program unchecked");
    assert_eq!([&stats["messages"], &stats["bytes"], &stats["parallel_regions"]], [1, 17, 1]);
    // All but the last to arrive, and the main process.
    assert_eq!(folder.stats("PARAC_THREADS=1 ./program ten_thousand")["suspensions"], 10_000);
}

#[test]
fn thread_sanitizer_finds_the_programs_races_and_no_others() {
    let flags = "-g -fsanitize=thread";
    let scenes = Scenes::of("scenes.c", flags);
    for threads in ["PARAC_THREADS=1", "PARAC_THREADS=3"] {
        for scene in ["race", "race_with_locks", "race_with_opener"] {
            let errors = scenes.play(threads, scene).errors;
            assert!(
                errors.contains("data race") && errors.contains("'count'"),
                "{scene}: {errors}"
            );
        }
    }
    scenes.folder.run(&format!(
        "$cc {flags} -DSANITIZED -DROUNDS=8 processes.c runtime.o -lm
         for n in 1 3; do PARAC_THREADS=$n timeout 200 ./a.out; done"
    ));
}
