use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Context, Outcome, Tool};
use crate::conversation::Record;
use crate::{Todo, TodoStatus};

#[derive(Deserialize, JsonSchema)]
pub struct TodoWrite {
    todos: Vec<Todo>,
}

impl Tool for TodoWrite {
    const NAME: &str = "TodoWrite";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            let done =
                self.todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count();
            let summary = format!("{done} of {} done", self.todos.len());
            cx.turn
                .record(Record::Todos { todos: self.todos })
                .map_err(|error| error.to_string())?;
            Ok(Outcome::success(format!("Saved: {summary}."), summary))
        }))
    }
}
