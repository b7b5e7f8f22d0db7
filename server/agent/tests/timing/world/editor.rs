//! An editor with bad habits.

use super::*;

#[derive(Clone, Copy)]
pub enum EditorHabit {
    /// The person types just before each edit arrives.
    AlwaysStale,
    /// Asks the person for this long, is then stale once, and then applies it.
    Confirms(Duration),
    /// Says yes at once, and shows the edit after this long.
    Lags(Duration),
    /// Neither answers an edit nor shows it.
    Mute,
    /// Shows an edit, and answers nothing.
    MutePlugin,
}

#[async_trait]
impl Editor for World {
    async fn apply(&self, buffer: &Snapshot, changes: &ChangeSet) -> Result<(), String> {
        let (agent, buffer) = (self.agent.get().unwrap().upgrade().unwrap(), buffer.clone());
        let (old, habit) = (buffer.text.to_string(), lock(&self.habit).unwrap());
        let show = move |text| {
            let change = TextChange { range: None, text };
            agent.workspace().buffers.change(&buffer.id, buffer.version + 1, vec![change]);
        };
        let wait = match habit {
            EditorHabit::AlwaysStale => Duration::from_millis(100),
            EditorHabit::Confirms(wait) => {
                *lock(&self.habit) = Some(EditorHabit::Lags(Duration::ZERO));
                wait
            }
            EditorHabit::Mute => pending().await,
            EditorHabit::MutePlugin => {
                show(changes.apply(&old));
                return pending().await;
            }
            EditorHabit::Lags(lag) => {
                let new = changes.apply(&old);
                tokio::spawn(async move {
                    sleep(lag).await;
                    show(new);
                });
                return Ok(());
            }
        };
        sleep(wait).await;
        show(old + "typed\n");
        Err("stale".to_owned())
    }

    fn has_plugin(&self) -> bool {
        matches!(*lock(&self.habit), Some(EditorHabit::MutePlugin))
    }

    async fn save(&self, _: &Snapshot) -> Result<(), String> {
        pending().await
    }

    async fn reload(&self, _: &Snapshot) -> Result<(), String> {
        pending().await
    }
}
