//! In `docs/limits.md` a limit is a link to its source, with the constant's name as the title.

use std::fs::read_to_string;
use std::path::Path;

/// In bytes, seconds or things. `None` for what is no such expression.
fn evaluate(expression: &str) -> Option<f64> {
    let expression = expression.trim();
    if let Some((unit, inside)) = expression.strip_suffix(')').and_then(|call| call.split_once('('))
    {
        let units = [("millis", 0.001), ("secs", 1.0), ("mins", 60.0), ("hours", 3600.0)];
        return Some(units.iter().find(|(name, _)| unit.ends_with(name))?.1 * evaluate(inside)?);
    }
    match (expression.split_once("<<"), expression.split_once('*')) {
        (Some((base, shift)), _) => Some(evaluate(base)? * evaluate(shift)?.exp2()),
        (_, Some((left, right))) => Some(evaluate(left)? * evaluate(right)?),
        _ => expression.replace('_', "").parse().ok(),
    }
}

fn stated(words: &str) -> Option<f64> {
    let (number, unit) = words.split_once(' ').unwrap_or((words, ""));
    let factor = match unit {
        "KiB" => 1024,
        "MiB" => 1 << 20,
        "GiB" => 1 << 30,
        "MB" => 1_000_000,
        "min" => 60,
        "days" => 24 * 3600,
        _ => 1,
    };
    Some(number.replace(',', "").parse::<f64>().ok()? * f64::from(factor))
}

#[test]
fn every_limit_on_the_page_is_the_one_in_the_code() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    let page = read_to_string(docs.join("limits.md")).unwrap();
    let (mut checked, mut faults) = (0, Vec::new());
    for (words, rest) in page.split('[').filter_map(|link| link.split_once("](../server/")) {
        let (file, name) =
            rest.split_once("\")").and_then(|(to, _)| to.split_once(" \"")).expect(rest);
        let source = read_to_string(docs.join("../server").join(file)).unwrap_or_default();
        let definition = source.split_once(&format!("const {name}: ")).map(|(_, rest)| rest);
        let value =
            definition.and_then(|rest| evaluate(rest.split_once('=')?.1.split_once(';')?.0));
        if value.is_none() || value != stated(words) {
            faults.push(format!("{name} in {file} is {value:?}, and the page says {words}"));
        }
        checked += 1;
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(checked > 50, "only {checked} limits were found");
}
