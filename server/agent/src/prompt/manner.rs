//! The style and the language of replies. The prefix states them, and a change is a note.

use std::io;

use super::briefing::{self, Briefing, Manner};
use super::texts::fill;
use super::{styles, warn};
use crate::conversation::Record;
use crate::lock;
use crate::turn::Turn;

pub struct Worded {
    pub manner: Manner,
    pub text: String,
    /// The system prompt keeps its advice on writing code.
    pub is_for_coding: bool,
}

pub async fn at_start(turn: &Turn) -> Worded {
    word(turn, &Manner::default(), wanted(turn)).await
}

pub async fn tell_change(turn: &Turn) -> io::Result<()> {
    let told = {
        let history = &lock(&turn.session.conversation).history;
        briefing::all(history).filter_map(|said| said.manner.clone()).last().unwrap_or_default()
    };
    let wanted = wanted(turn);
    if wanted == told {
        return Ok(());
    }
    let Worded { manner, text, .. } = word(turn, &told, wanted).await;
    let briefing = Briefing { manner: Some(manner), ..Briefing::default() };
    if text.is_empty() { Ok(()) } else { turn.record(Record::Briefed { text, briefing }) }
}

fn wanted(turn: &Turn) -> Manner {
    let language = turn.services.settings().prompt.reply_language.clone();
    Manner {
        style: styles::chosen(&turn.services, Some(&turn.session)),
        language: language.filter(|language| !language.trim().is_empty()),
    }
}

/// What takes the model from the one manner to the other.
async fn word(turn: &Turn, from: &Manner, mut to: Manner) -> Worded {
    let (services, texts) = (&turn.services, turn.services.texts());
    let (mut parts, mut is_for_coding) = (Vec::new(), true);
    if to.style != from.style {
        parts.extend(from.style.as_ref().map(|old| fill(texts.style_ended, [("name", old)])));
        if let Some(name) = to.style.take() {
            match styles::find(services, &name).await {
                Ok(style) => {
                    parts.push(fill(texts.style, [("name", &name), ("text", &style.text)]));
                    (to.style, is_for_coding) = (Some(name), style.is_for_coding);
                }
                Err(cause) => warn(services, cause),
            }
        }
    }
    if to.language != from.language {
        parts.push(match &to.language {
            Some(language) => fill(texts.language, [("language", language)]),
            None => texts.language_ended.to_owned(),
        });
    }
    Worded { manner: to, text: parts.join("\n\n"), is_for_coding }
}
