//! `test`, `[` and `[[`.

use crate::listed;
use crate::shell::{Arg, Known, Part, Touch};

const ON_A_FILE: &str = "-a -b -c -d -e -f -g -h -k -p -r -s -u -w -x -G -L -N -O -S -nt -ot -ef";
const ON_NUMBERS: &str = "-eq -ne -lt -le -gt -ge";
const ON_TEXT: &str = "-n -z = == != =~";

pub fn describe(name: &str, args: &[Arg], part: &mut Part) {
    let args = if name == "test" { args } else { &args[..args.len().saturating_sub(1)] };
    let text = |at: Option<usize>| at.and_then(|at| args.get(at)).map_or("", |arg| &*arg.text);
    for (at, arg) in args.iter().enumerate() {
        let (before, after) = (text(at.checked_sub(1)), text(Some(at + 1)));
        let is_beside = |operators| listed(operators, before) || listed(operators, after);
        // `-v`, and a comparison of numbers in `[[`, run what `a[$(…)]` holds.
        let is_sum = name == "[[" && is_beside(ON_NUMBERS) && arg.text.parse::<i64>().is_err();
        // In a longer `[`, a word that is not known could be an operator.
        let is_operand = arg.known == Known::OneWord
            && (is_beside(ON_TEXT) || is_beside(ON_NUMBERS))
            && (name == "[[" || args.len() <= 3);
        let is_file = listed(ON_A_FILE, before) || listed("-nt -ot -ef", after);
        if is_sum || listed("-v -R", &arg.text) || !(arg.is_known() || (is_operand && !is_file)) {
            part.doubt(format!("tests {}, which cannot be followed", arg.text));
        } else if is_file {
            part.touch(Touch::List, &arg.text);
        }
    }
}
