//! Well-known programs that change the files they are given.

use std::path::Path;

use super::options::Options;
use crate::listed;
use crate::shell::{Arg, Part, Touch};

#[derive(Clone, Copy)]
enum Changes {
    Every(Touch),
    /// The first is a mode, an owner or a file that is only read.
    AllButFirst(Touch),
    /// The last, or a file of the same name in it. The others are touched in this way.
    Destination(Touch),
    /// With `-i`, the files after the script.
    InPlace,
    /// The value of an option.
    Output(&'static str),
}

use Changes::*;

/// Only the options that take a value need listing.
#[rustfmt::skip]
const WRITERS: &[(&str, Changes, &str)] = &[
    ("rm rmdir unlink shred trash", Every(Touch::Remove), ""),
    ("tee mkdir touch truncate", Every(Touch::Change), "-mdtrs="),
    ("chmod chown chgrp", AllButFirst(Touch::Change), ""),
    ("uniq xxd", AllButFirst(Touch::Change), "-fslg="),
    ("mv", Destination(Touch::Remove), "-tS= --target-directory="),
    ("cp ln install", Destination(Touch::Mention), "-tSmog= --target-directory="),
    ("rsync", Destination(Touch::Mention), "-e= --exclude="),
    ("sed perl ruby", InPlace, "-i? -ef= --expression= --file="),
    ("sort curl", Output("-o --output"), "-o= --output="),
    ("wget", Output("-O --output-document"), "-O= --output-document="),
    ("git", Output("--output"), "--output="),
];

pub fn describe(name: &str, args: &[Arg], part: &mut Part) {
    match (name, args) {
        ("dd", _) => args
            .iter()
            .filter_map(|arg| arg.text.strip_prefix("of="))
            .for_each(|path| part.touch(Touch::Change, path)),
        ("git", [subcommand, rest @ ..])
            if listed("rm mv", &subcommand.text)
                && !rest.iter().any(|arg| arg.text == "--cached") =>
        {
            describe(&subcommand.text, rest, part);
        }
        _ => {}
    }
    let Some((_, changes, table)) = WRITERS.iter().find(|(names, ..)| listed(names, name)) else {
        return;
    };
    let options = Options::new(&[table], args);
    let operands: Vec<_> =
        options.operands.iter().map(|arg| arg.is_known().then_some(&*arg.text)).collect();
    let mut touch = |touch, skipped| {
        operands.iter().skip(skipped).flatten().for_each(|path| part.touch(touch, path))
    };
    match *changes {
        Every(how) => touch(how, 0),
        AllButFirst(how) => touch(how, 1),
        InPlace if options.has("-i --in-place") => {
            touch(Touch::Change, usize::from(!options.has("-e -f --expression --file")))
        }
        InPlace => {}
        Output(names) => options.values(names).for_each(|path| part.touch(Touch::Change, path)),
        Destination(how) => {
            let (destination, sources) =
                match (options.values("-t --target-directory").last(), operands.split_last()) {
                    (None, Some((last, sources))) => (*last, sources),
                    (folder, _) => (folder, &operands[..]),
                };
            for source in sources.iter().flatten() {
                part.touch(how, source);
                if let Some((folder, name)) = destination.zip(Path::new(source).file_name()) {
                    part.touch(Touch::Change, &Path::new(folder).join(name).to_string_lossy());
                }
            }
            destination.inspect(|path| part.touch(Touch::Change, path));
        }
    }
}
