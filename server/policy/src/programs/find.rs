//! `find`, whose arguments are an expression.

use super::Inner;
use crate::listed;
use crate::shell::{Arg, Part, Touch};

const ALONE: &str =
    "( ) ! , -a -o -and -or -not -print -print0 -ls -prune -quit -empty -depth -xdev
    -mount -true -false -readable -writable -executable -nouser -nogroup -daystart -noleaf";
const WITH_VALUE: &str =
    "-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype
    -lname -type -xtype -maxdepth -mindepth -size -perm -user -group -uid -gid -links -inum -mtime
    -mmin -atime -amin -ctime -cmin -newermt -printf";
const WITH_FILE: &str = "-newer -anewer -cnewer -samefile";
const RUNNING: &str = "-exec -execdir -ok -okdir";
const WRITING: &str = "-fprint -fprint0 -fprintf -fls";

pub fn describe(args: &[Arg], part: &mut Part) -> Vec<Inner> {
    if let Some(arg) = args.iter().find(|arg| !arg.is_known()) {
        part.doubt(format!("has {}, which is known only when it runs", arg.text));
        part.needs_exact_rule = true;
    }
    let starts = args
        .iter()
        .take_while(|arg| !arg.text.starts_with('-') && !listed("( !", &arg.text))
        .count();
    let folders = args[..starts].iter().filter(|arg| arg.is_known()).map(|arg| &*arg.text);
    folders.chain((starts == 0).then_some(".")).for_each(|folder| part.touch(Touch::List, folder));

    let (mut rest, mut inner) = (args[starts..].iter(), Vec::new());
    while let Some(arg) = rest.next() {
        let word = &*arg.text;
        if listed(WITH_VALUE, word) {
            rest.next();
        } else if listed(WITH_FILE, word) {
            rest.next().inspect(|file| part.touch(Touch::List, &file.text));
        } else if !listed(ALONE, word) {
            part.doubt(format!("has {word}, which may do more than read"));
            part.needs_exact_rule |=
                word == "-delete" || listed(RUNNING, word) || listed(WRITING, word);
            if listed(WRITING, word) {
                rest.next().inspect(|file| part.touch(Touch::Change, &file.text));
            } else if listed(RUNNING, word) {
                let command = rest.by_ref().take_while(|arg| !listed("; +", &arg.text));
                let fill = |arg: &Arg| {
                    if arg.text.contains("{}") { Arg::unknown(&arg.text) } else { arg.clone() }
                };
                inner.push(Inner::Command(command.map(fill).collect()));
            }
        }
    }
    inner
}
