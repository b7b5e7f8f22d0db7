//! The programs that only read, each with the options under which that holds.
//!
//! Left out on purpose are options that write, run a program, follow links while descending, take
//! file names from a file, or take a value in GNU but not in BSD. `options` explains the notation.

use super::scripts;

pub struct Reader {
    pub names: &'static str,
    pub operands: Operands,
    pub options: &'static str,
}

#[derive(Clone, Copy)]
pub enum Operands {
    /// Only printed or ignored, options too, so they need not be known.
    Anything,
    /// A format, then anything.
    Format,
    /// Not paths, and each passes this test.
    Words(fn(&str) -> bool),
    /// Paths that are only listed, by default the current folder.
    Listed,
    Files,
    /// A second one would be written.
    OneFile,
    Compared,
    /// A script that passes this test, unless one of these options gives it, then files.
    Script(fn(&str) -> bool, &'static str),
    /// A pattern, then files. Folders are searched with one of these options, or always if none.
    Searched(&'static str),
    /// A pattern, then folders that are listed.
    Found,
}

use Operands::*;

const fn reader(names: &'static str, operands: Operands, options: &'static str) -> Reader {
    Reader { names, operands, options }
}

#[rustfmt::skip]
pub const READERS: &[Reader] = &[
    reader("echo true false : exit sleep seq basename dirname tr expr", Anything, ""),
    reader("printf", Format, ""),
    reader("pwd whoami id uname nproc arch groups tty uptime", Words(|_| true), "-LPamnrsvopiugG --all"),
    reader("hostname", Words(|_| false), "-s"),
    reader("which type", Words(|_| true), "-aptP"),
    reader("command", Words(|_| true), "-vV"),
    reader("date", Words(|word| word.starts_with('+')), "-uR -I? --utc --iso-8601 --rfc-3339= --date="),
    reader("ls", Listed, "-1aAbBcCdfFgGhHiklmnNopqQrRsStuUvxX --all --almost-all --color --classify
        --directory --human-readable --recursive --reverse --size --inode --full-time
        --group-directories-first --sort= --time= --time-style= --ignore= --hide="),
    reader("tree", Listed, "-adfFiCnhspugDtrvJ -LIP= --dirsfirst --noreport --prune --gitignore --du
        --charset= --filelimit="),
    reader("du", Listed, "-abchkmsx -d= --all --apparent-size --human-readable --summarize --total
        --max-depth= --exclude="),
    reader("df", Listed, "-hHikPT"),
    reader("stat", Listed, "-Lf -c= --format= --printf="),
    reader("realpath readlink", Listed, "-efmnqs"),
    reader("fd fdfind", Found, "-HIiFgapsu10 -tedE= --hidden --no-ignore --glob --fixed-strings
        --full-path --absolute-path --type= --extension= --max-depth= --exclude= --color="),
    reader("cat", Files, "-AbeEnstTuv --number --number-nonblank --show-all --show-ends --squeeze-blank"),
    reader("head tail", Files, "# -qvfF -nc= --lines= --bytes= --quiet --verbose"),
    reader("wc", Files, "-clmwL --bytes --chars --lines --words --max-line-length"),
    reader("nl", Files, "-bnsvwi="),
    reader("tac rev", Files, ""),
    reader("cut", Files, "-sn -bcdf= --delimiter= --fields= --characters= --complement --output-delimiter="),
    reader("paste", Files, "-s -d="),
    reader("comm", Files, "-123"),
    reader("column", Files, "-tx -sc="),
    reader("fold fmt", Files, "-s -w="),
    reader("expand", Files, "-t="),
    reader("sort", Files, "-bcCdfghiMnrRsuVz -kt= --key= --field-separator= --numeric-sort --reverse
        --unique --human-numeric-sort --version-sort --ignore-case --stable"),
    reader("uniq", OneFile, "-cdiu -fs= --count --repeated --unique --ignore-case"),
    reader("xxd", OneFile, "-pu -lscg="),
    reader("od", Files, "-abcdoxv -AjNt="),
    reader("hexdump", Files, "-bcCdvx -ns="),
    reader("base64", Files, "-d --decode"),
    reader("file", Files, "-bhiL --brief --mime --mime-type --mime-encoding"),
    reader("md5sum sha1sum sha256sum sha512sum cksum shasum", Files, "-b"),
    reader("cmp", Files, "-bls --silent"),
    reader("diff", Compared, "-abBciNpqrsuwyZ -UCWx= --brief --unified --color --side-by-side --text
        --recursive --ignore-all-space --ignore-space-change --ignore-blank-lines --ignore-case
        --strip-trailing-cr --suppress-common-lines --exclude= --label="),
    reader("sed", Script(scripts::sed_only_prints, "-e --expression"), "-nErsuz -e= --quiet --silent
        --regexp-extended --expression="),
    reader("awk gawk mawk", Script(scripts::awk_only_prints, ""), "-Fv="),
    reader("jq", Script(scripts::jq_only_prints, ""), "-acCejMnrRsS --raw-output --raw-input --slurp
        --compact-output --null-input --sort-keys --exit-status --join-output --tab --indent=
        --arg== --argjson=="),
    reader("grep egrep fgrep", Searched("-r --recursive"), "# -abcEFGhHiIlLnoPqrsvwxzZ -ABCem= -f<
        --color --colour --count --extended-regexp --fixed-strings --perl-regexp --ignore-case
        --invert-match --word-regexp --line-regexp --line-number --line-buffered --only-matching
        --files-with-matches --files-without-match --with-filename --no-filename --no-messages
        --quiet --recursive --text --null --regexp= --file< --max-count= --after-context=
        --before-context= --context --include= --exclude= --exclude-dir= --binary-files="),
    reader("rg", Searched(""), "-.0abcFHiIlnNopPqsSuUvwx -ABCdeEgjmMrtT= -f< --files --hidden --count
        --count-matches --files-with-matches --files-without-match --fixed-strings --pcre2 --json
        --ignore-case --smart-case --case-sensitive --invert-match --word-regexp --line-regexp
        --line-number --no-line-number --column --heading --no-heading --with-filename
        --no-filename --only-matching --multiline --multiline-dotall --no-ignore --no-ignore-vcs
        --no-messages --no-config --quiet --stats --text --trim --vimgrep --null --pretty
        --type-list --regexp= --file< --glob= --iglob= --type= --type-not= --type-add= --color=
        --context= --after-context= --before-context= --max-count= --max-depth= --max-columns=
        --max-filesize= --replace= --sort= --sortr="),
];
