mod algebra;
mod encoding;
mod matching;
