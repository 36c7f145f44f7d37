//! Judges each finding of the paper by a stated test, so that no verdict can outlive its numbers.

use crate::design::{Case, Dispatch, PLACED_KERNEL, Placement, Policy, RATES};
use crate::markdown::table;
use crate::results::Results;

struct Finding {
    claim: &'static str,
    test: &'static str,
    cases: Vec<Case>,
    judge: fn(&Results, Case) -> Evidence,
}

struct Evidence {
    appears: bool,
    numbers: String,
}

/// Each on the cases that the paper used for it.
fn findings() -> [Finding; 7] {
    let unplaced = || Case::each_program(Placement::Unplaced).to_vec();
    [
        Finding {
            claim: "Random dispatch is fastest near 10%",
            test: "The best rate is from 5% to 20%.",
            cases: unplaced(),
            judge: random_is_fastest_near_ten,
        },
        Finding {
            claim: "The policies differ little",
            test: "At each rate, the slowest takes at most 1.25 times as long as the fastest.",
            cases: unplaced(),
            judge: policies_differ_little,
        },
        Finding {
            claim: "Least-loaded gains as the rate falls",
            test: "`random` over `least` is above 1.05 at 1%, and higher than at 10% and 100%.",
            cases: unplaced(),
            judge: least_gains_at_low_rates,
        },
        Finding {
            claim: "With initial placement the rate can go down to 1%",
            test: "`random` at 1% is within 10% of its best.",
            cases: vec![PLACED_KERNEL],
            judge: one_percent_suffices,
        },
        Finding {
            claim: "Least-loaded's variance at 1% is about 20 times that at 5%",
            test: "The ratio is from 10 to 40.",
            cases: vec![PLACED_KERNEL],
            judge: least_varies_at_one_percent,
        },
        Finding {
            claim: "Least-loaded at 5% matches random at 1%",
            test: "They are within 10% of each other.",
            cases: vec![PLACED_KERNEL],
            judge: least_at_five_matches_random_at_one,
        },
        Finding {
            claim: "1% is risky, and 5% is advised",
            test: "Under some policy, the worst seed is slower at 1% than at 5%.",
            cases: vec![PLACED_KERNEL],
            judge: one_percent_is_risky,
        },
    ]
}

pub fn verdicts(results: &Results) -> String {
    let rows = findings().into_iter().flat_map(|finding| {
        let mut heading = Some(format!("**{}.** {}", finding.claim, finding.test));
        finding.cases.into_iter().map(move |case| {
            let Evidence { appears, numbers } = (finding.judge)(results, case);
            let verdict = if appears { "Yes" } else { "No" };
            vec![heading.take().unwrap_or_default(), case.to_string(), verdict.into(), numbers]
        })
    });
    table(["Finding, and its test", "Case", "Appears", "Numbers"], rows)
}

fn best_random(results: &Results, case: Case) -> Dispatch {
    results.fastest(case, RATES.map(|percent| Policy::Random.at(percent)))
}

/// The longest of these times over the shortest.
fn spread(times: &[f64]) -> f64 {
    let longest = times.iter().copied().fold(0.0, f64::max);
    longest / times.iter().copied().fold(f64::INFINITY, f64::min)
}

fn mean_times(results: &Results, case: Case, dispatches: [Dispatch; 2]) -> String {
    dispatches.map(|it| format!("{it}: {:.1} µs", results.time(case, it))).join("; ")
}

fn random_is_fastest_near_ten(results: &Results, case: Case) -> Evidence {
    let best = best_random(results, case);
    Evidence {
        appears: matches!(best, Dispatch::Fixed { percent: 5..=20, .. }),
        numbers: format!("Best is {}", mean_times(results, case, [best, Policy::Random.at(10)])),
    }
}

fn policies_differ_little(results: &Results, case: Case) -> Evidence {
    let spread_at = |percent| spread(&Policy::ALL.map(|it| results.time(case, it.at(percent))));
    let by_spread = |a: &u32, b: &u32| spread_at(*a).total_cmp(&spread_at(*b));
    let percent = RATES.into_iter().max_by(by_spread).expect("there are rates");
    let widest = spread_at(percent);
    Evidence { appears: widest <= 1.25, numbers: format!("At most {widest:.2}, at {percent}%") }
}

fn least_gains_at_low_rates(results: &Results, case: Case) -> Evidence {
    let [low, middle, high] = [1, 10, 100].map(|percent| {
        results.time(case, Policy::Random.at(percent))
            / results.time(case, Policy::Least.at(percent))
    });
    Evidence {
        appears: low > middle.max(high).max(1.05),
        numbers: format!("{low:.2} at 1%, {middle:.2} at 10%, {high:.2} at 100%"),
    }
}

fn one_percent_suffices(results: &Results, case: Case) -> Evidence {
    let (best, lowest) = (best_random(results, case), Policy::Random.at(1));
    let time = results.time(case, lowest);
    let ratio = time / results.time(case, best);
    Evidence {
        appears: ratio <= 1.1,
        numbers: format!("{time:.1} µs, {ratio:.2} times the best, which is {best}"),
    }
}

fn least_varies_at_one_percent(results: &Results, case: Case) -> Evidence {
    let [one, five] = [1, 5].map(|it| results.sample(case, Policy::Least.at(it)).variance());
    let ratio = one / five;
    Evidence {
        appears: (10.0..=40.0).contains(&ratio),
        numbers: format!("{one:.1} µs² over {five:.1} µs² is {ratio:.2}"),
    }
}

fn least_at_five_matches_random_at_one(results: &Results, case: Case) -> Evidence {
    let pair = [Policy::Least.at(5), Policy::Random.at(1)];
    Evidence {
        appears: spread(&pair.map(|it| results.time(case, it))) <= 1.1,
        numbers: mean_times(results, case, pair),
    }
}

fn one_percent_is_risky(results: &Results, case: Case) -> Evidence {
    let worst = |policy: Policy| [1, 5].map(|it| results.sample(case, policy.at(it)).worst_time());
    let numbers = Policy::ALL.map(|policy| {
        let [one, five] = worst(policy);
        format!("`{}`: {one:.1} and {five:.1} µs", policy.name())
    });
    Evidence {
        appears: Policy::ALL.into_iter().map(worst).any(|[one, five]| one > five),
        numbers: numbers.join("; "),
    }
}
