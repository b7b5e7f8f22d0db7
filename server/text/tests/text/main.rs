mod algebra;
mod encoding;
mod marks;
mod matching;
