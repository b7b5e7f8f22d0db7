use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Context, Outcome, Tool};
use crate::{Answer, Approval, ApprovalKind};

const MOST_QUESTIONS: usize = 4;

#[derive(Deserialize, JsonSchema)]
pub struct AskUserQuestion {
    questions: Vec<Question>,
}

#[derive(Deserialize, JsonSchema)]
struct Question {
    question: String,
    options: Vec<QuestionOption>,
}

#[derive(Deserialize, JsonSchema)]
struct QuestionOption {
    label: String,
    description: Option<String>,
}

impl Tool for AskUserQuestion {
    const NAME: &str = "AskUserQuestion";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        if !(1..=MOST_QUESTIONS).contains(&self.questions.len()) {
            return Err(format!("Ask between 1 and {MOST_QUESTIONS} questions."));
        }
        Ok(Action::run([], async move {
            let (mut lines, mut answers) = (Vec::new(), Vec::new());
            for question in &self.questions {
                let ask = cx.turn.ask(question.approval());
                let answer = match cx.turn.cancel.run_until_cancelled(ask).await {
                    Some(Answer::Chose(number)) => question.label(&number),
                    Some(Answer::Wrote(text) | Answer::Denied(Some(text))) => text,
                    Some(Answer::Unattended) => {
                        return Err(
                            "No one is there to answer. Decide yourself, and say what you chose."
                                .into(),
                        );
                    }
                    _ => "(not answered)".to_owned(),
                };
                lines.push(format!("{}\nAnswer: {answer}", question.question));
                answers.push(answer.replace('\n', " "));
            }
            Ok(Outcome::success(lines.join("\n"), answers.join("; ")))
        }))
    }
}

impl Question {
    fn approval(&self) -> Approval {
        let mut approval = Approval::new(ApprovalKind::Question, &self.question);
        approval.free_text = true;
        for (index, option) in self.options.iter().enumerate() {
            let description = option.description.as_ref().map(|text| format!(": {text}"));
            approval.offer(
                &(index + 1).to_string(),
                &(option.label.clone() + &description.unwrap_or_default()),
            );
        }
        approval
    }

    fn label(&self, number: &str) -> String {
        let option = number.parse::<usize>().ok().and_then(|n| self.options.get(n.checked_sub(1)?));
        option.map_or(number, |option| &option.label).to_owned()
    }
}
