//! Programs that run another.

use super::options::Options;
use super::{Inner, is_genuine, name};
use crate::listed;
use crate::shell::{Arg, Known, Part};

struct Wrapper {
    names: &'static str,
    options: &'static str,
    /// How many operands come before the command.
    skips: usize,
    /// Whether the command is as harmless with the wrapper as without.
    is_transparent: bool,
}

const fn transparent(names: &'static str, options: &'static str, skips: usize) -> Wrapper {
    Wrapper { names, options, skips, is_transparent: true }
}

const fn opaque(names: &'static str, options: &'static str, skips: usize) -> Wrapper {
    Wrapper { names, options, skips, is_transparent: false }
}

#[rustfmt::skip]
const WRAPPERS: &[Wrapper] = &[
    transparent("timeout", "-v -ks= --foreground --preserve-status --kill-after= --signal=", 1),
    transparent("time", "-pv", 0),
    transparent("nice", "# -n= --adjustment=", 0),
    transparent("stdbuf", "-ioe=", 0),
    transparent("command", "-p", 0),
    transparent("nohup builtin noglob", "", 0),
    // These two only without options.
    transparent("env", "-i0 -u= --ignore-environment --unset=", 0),
    transparent("xargs", "-0rtpx -i? -IadELnPs= --null --no-run-if-empty --max-args= --max-procs=", 0),
    opaque("sudo doas", "-AbEHiknPSs -ugCp= --preserve-env --user= --group=", 0),
    opaque("exec", "-cl -a=", 0),
    opaque("setsid busybox unbuffer chronic caffeinate", "-cfwdims", 0),
    opaque("ionice", "-t -cn=", 0),
    opaque("taskset chrt", "-acbfior", 1),
    opaque("flock", "-sxnuo -wE=", 1),
    opaque("strace ltrace", "-cfqtTvy -eos=", 0),
];

const SHELLS: &str = "sh bash zsh dash ksh ash fish";
const SHELL_OPTIONS: &str = "-abcefhiklmnprstuvx -oO= --login --norc --noprofile --posix --version";

/// The command inside a wrapper that changes nothing about it.
pub fn unwrap(args: &[Arg], is_passable: impl Fn(&str, &str) -> bool) -> Option<Vec<Arg>> {
    let name = name(&args[0]);
    let wrapper = WRAPPERS.iter().find(|wrapper| listed(wrapper.names, &name))?;
    let options = Options::leading(wrapper.options, &args[1..]);
    let (own, command) = split(wrapper, &options);
    let is_harmless = |arg: &&Arg| {
        arg.is_known()
            && arg.text.split_once('=').is_none_or(|(name, value)| is_passable(name, value))
    };
    let is_plain =
        options.doubt.is_none() && (options.flags.is_empty() || !listed("env xargs", &name));
    (wrapper.is_transparent
        && is_genuine(&args[0])
        && is_plain
        && own.iter().all(is_harmless)
        && command.first().is_some_and(|program| !program.text.starts_with('-')))
    .then_some(command)
}

/// What any other wrapper, or a shell, runs.
pub fn inner(name: &str, args: &[Arg], part: &Part) -> Vec<Inner> {
    let unknown = || Inner::Unknown(part.text.clone());
    let script = |args: &[&Arg]| match args.iter().all(|arg| arg.is_known()) {
        true => Inner::Script(args.iter().map(|arg| &*arg.text).collect::<Vec<_>>().join(" ")),
        false => unknown(),
    };
    if let Some(wrapper) = WRAPPERS.iter().find(|wrapper| listed(wrapper.names, name)) {
        let options = Options::leading(wrapper.options, args);
        let (own, command) = split(wrapper, &options);
        let may_shift = own.iter().any(|arg| arg.known == Known::No)
            || command.first().is_some_and(|arg| arg.text.starts_with('-'));
        let is_unclear = options.doubt.is_some() || may_shift;
        return [Inner::Command(command)].into_iter().chain(is_unclear.then(unknown)).collect();
    }
    let options = match name {
        "eval" | "trap" => Options::leading("", args),
        "watch" => Options::leading("-bcdegtx -n=", args),
        "su" => Options::new(&["-lmp -cs= --command="], args),
        "parallel" | "alias" => return vec![unknown()],
        _ if listed(SHELLS, name) => Options::leading(SHELL_OPTIONS, args),
        _ => return Vec::new(),
    };
    let first = &options.operands[..options.operands.len().min(1)];
    match name {
        _ if options.doubt.is_some() || first.iter().any(|arg| arg.text.starts_with('+')) => {
            vec![unknown()]
        }
        "eval" | "watch" => vec![script(&options.operands)],
        "su" => options.values("-c --command").map(|text| Inner::Script(text.into())).collect(),
        _ if name == "trap" || options.has("-c") => vec![script(first)],
        // A script in a file is beyond rules, like any program. One from a pipe is within reach.
        _ if options.has("--version")
            || first.iter().any(|arg| is_file(arg)) && !options.has("-s") =>
        {
            Vec::new()
        }
        _ => vec![unknown()],
    }
}

fn is_file(arg: &Arg) -> bool {
    arg.is_known() && arg.text != "-" && !arg.text.starts_with("/dev/")
}

/// The wrapper's own operands, and the command.
fn split<'a>(wrapper: &Wrapper, options: &Options<'a>) -> (Vec<&'a Arg>, Vec<Arg>) {
    let operands = &options.operands;
    let assigns = |arg: &&&Arg| {
        listed("env sudo", wrapper.names.split(' ').next().unwrap_or_default())
            && arg.text.contains('=')
    };
    let own = (wrapper.skips + operands.iter().take_while(assigns).count()).min(operands.len());
    let mut command: Vec<_> = operands[own..].iter().map(|arg| (*arg).clone()).collect();
    if wrapper.names == "xargs" && !command.is_empty() {
        match options.values("-I -i").last().or(options.has("-i").then_some("{}")) {
            Some(mark) => command
                .iter_mut()
                .filter(|arg| arg.text.contains(mark))
                .for_each(|arg| *arg = Arg::unknown(&arg.text)),
            None => command.push(Arg::unknown("…")),
        }
    }
    (operands[..own].to_vec(), command)
}
