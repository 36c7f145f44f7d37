//! The page's tables of measurements.

use crate::design::{Case, Dispatch, Placement, Policy, RATES};
use crate::markdown::table;
use crate::results::{Results, Sample};

fn time_and_deviation(sample: &Sample) -> String {
    format!("{:.1} ± {:.1}", sample.time(), sample.variance().sqrt())
}

pub fn programs(results: &Results) -> String {
    let rows = Case::each_program(Placement::Unplaced).map(|case| {
        let sample = results.sample(case, Dispatch::Steal);
        let goals = sample.mean(|run| run.goals);
        let work = sample.mean(|run| run.microseconds * run.speed_up);
        let at_home = results.sample(case, Policy::Random.at(10)).mean(|run| run.share_at_home);
        vec![
            format!("{:?}", case.program),
            format!("`{}`", sample.printed()),
            format!("{goals:.0}"),
            format!("{work:.0} µs"),
            format!("{:.0} ns", work * 1e3 / goals),
            format!("{:.0}%", at_home * 100.0),
        ]
    });
    let at_home = "Work left on element 0, unplaced, by `random` at 10%";
    table(["Program", "Prints", "Goals", "Charged work", "For each goal", at_home], rows)
}

pub fn times(results: &Results) -> String {
    let header =
        ["Case".into(), "Policy".into()].into_iter().chain(RATES.map(|it| format!("{it}%")));
    let rows = Case::all().flat_map(|case| {
        Policy::ALL.map(|policy| {
            let best = results.fastest(case, RATES.map(|percent| policy.at(percent)));
            let cells = RATES.map(|percent| {
                let text = time_and_deviation(results.sample(case, policy.at(percent)));
                if policy.at(percent) == best { format!("**{text}**") } else { text }
            });
            [case.to_string(), format!("`{}`", policy.name())].into_iter().chain(cells).collect()
        })
    });
    table(header, rows)
}

pub fn stealing(results: &Results) -> String {
    let rows = Case::all().map(|case| {
        let best = results.fastest(case, Dispatch::fixed());
        let pair = [best, Dispatch::Steal].map(|it| results.sample(case, it));
        let both = |cell: fn(&Sample) -> String| pair.map(cell).join(" / ");
        vec![
            case.to_string(),
            best.to_string(),
            both(time_and_deviation),
            format!("{:.2}", pair[0].time() / pair[1].time()),
            both(|it| format!("{:.1}", it.mean(|run| run.speed_up))),
            both(|it| format!("{:.0}", it.mean(|run| run.dispatched))),
            both(|it| format!("{:.0}", it.mean(|run| run.suspensions))),
        ]
    });
    let header =
        ["Case", "Best fixed rate", "Time, µs", "Ratio", "Speed-up", "Goals moved", "Suspensions"];
    table(header, rows)
}
