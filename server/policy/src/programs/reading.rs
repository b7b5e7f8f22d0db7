//! What a program from the table of readers reads.

use std::rc::Rc;

use super::options::Options;
use super::readers::{Operands, READERS};
use crate::glob::Glob;
use crate::listed;
use crate::shell::{Access, Arg, Known, Part, Touch};

/// False if the program is not a reader.
pub fn describe(name: &str, args: &[Arg], is_piped: bool, part: &mut Part) -> bool {
    let Some(reader) = READERS.iter().find(|reader| listed(reader.names, name)) else {
        return false;
    };
    let options = match reader.operands {
        Operands::Anything => return true,
        Operands::Format => {
            if !args.first().is_some_and(|format| {
                format.is_known() && super::scripts::printf_only_prints(&format.text)
            }) {
                part.doubt("has a format that may set a variable");
            }
            return true;
        }
        _ => Options::new(&[reader.options, "--version --help"], args),
    };
    if name == "command" && !options.has("-v -V") {
        return false;
    }
    if let Some(doubt) = &options.doubt {
        part.doubt(doubt);
    }
    let operands = &options.operands[..];
    let after_first = operands.get(1..).unwrap_or_default();
    match reader.operands {
        Operands::Words(is_fine) if !operands.iter().all(|arg| is_fine(&arg.text)) => {
            part.doubt("may change a setting")
        }
        Operands::Anything | Operands::Format | Operands::Words(_) => {}
        Operands::Listed => list(operands, part),
        Operands::Found => list(after_first, part),
        Operands::Searched(_) if options.has("--files") => list(operands, part),
        Operands::Files => read(operands, Touch::Read, &options, args, part),
        Operands::Compared => read(operands, Touch::Compare, &options, args, part),
        Operands::OneFile => {
            read(&operands[..operands.len().min(1)], Touch::Read, &options, args, part);
            if operands.len() > 1 || options.flags.iter().any(|flag| flag.follows_operand) {
                part.doubt("writes to its second operand");
            }
        }
        Operands::Script(only_prints, giving) => {
            let first = operands.first().filter(|_| !options.has(giving));
            let scripts: Vec<_> =
                options.values(giving).chain(first.map(|arg| &*arg.text)).collect();
            if !only_prints(&scripts.join("\n"))
                || first.is_some_and(|arg| arg.known == Known::Globbed)
            {
                part.doubt("has a script that may do more than print");
            } else if name.ends_with("awk") && args.iter().any(|arg| arg.text.contains("ARG")) {
                part.doubt("may change which files it reads");
            }
            read(
                if first.is_some() { after_first } else { operands },
                Touch::Read,
                &options,
                args,
                part,
            );
        }
        Operands::Searched(recursing) => {
            let has_pattern = options.has("-e -f --regexp --file");
            // Any of a glob's matches may come first, and so be the pattern.
            let is_globbed = operands.first().is_some_and(|arg| arg.known == Known::Globbed);
            let paths = if has_pattern || (is_globbed && operands.len() > 1) {
                operands
            } else {
                after_first
            };
            // An option that is not understood may be another way to say `-r`.
            let is_odd = options.doubt.is_some() && args.iter().all(Arg::is_known);
            if recursing.is_empty() || options.has(recursing) || is_odd {
                let reads_pipe =
                    is_piped && !options.has(recursing) && !options.has("-f --file -R");
                search(paths, reads_pipe, &options, part);
                read(&[], Touch::Read, &options, args, part);
            } else {
                read(paths, Touch::Read, &options, args, part);
            }
        }
    }
    true
}

fn paths<'a>(operands: &[&'a Arg]) -> impl Iterator<Item = &'a str> {
    operands.iter().filter(|arg| arg.is_known()).map(|arg| &*arg.text)
}

fn list(operands: &[&Arg], part: &mut Part) {
    paths(operands)
        .chain(operands.is_empty().then_some("."))
        .for_each(|path| part.touch(Touch::List, path));
}

fn read(files: &[&Arg], touch: Touch, options: &Options, args: &[Arg], part: &mut Part) {
    paths(files).for_each(|path| part.touch(touch, path));
    for flag in options.flags.iter().filter(|flag| flag.is_file || flag.follows_operand) {
        // `--include=.env` is no operand anywhere.
        let value = flag.value.filter(|_| {
            flag.is_file
                || !(args[flag.at].text.contains('=') || flag.name.starts_with("--exclude"))
        });
        value.inspect(|value| {
            part.touch(if flag.is_file { Touch::Read } else { Touch::Mention }, value)
        });
    }
    if !args.iter().all(Arg::is_known) {
        part.accesses.push(Access::UnknownRead);
    }
}

fn search(operands: &[&Arg], reads_pipe: bool, options: &Options, part: &mut Part) {
    // After an `--exclude`, grep also searches the files that match nothing.
    let is_narrowed = options.doubt.is_none() && !options.has("--exclude");
    let includes = options.values("--include").filter(|_| is_narrowed);
    let only: Rc<[_]> = includes
        .map(|glob| Glob::new(if glob.contains(['[', '/']) { "*" } else { glob }))
        .collect();
    for path in paths(operands).chain((operands.is_empty() && !reads_pipe).then_some(".")) {
        part.accesses.push(Access::Search(path.into(), only.clone()));
    }
}
