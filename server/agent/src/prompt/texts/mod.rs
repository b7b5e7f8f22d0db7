//! The prompts, a file for each. `{name}` stands for something that is filled in.

macro_rules! texts {
    ($($name:ident),* $(,)?) => {
        pub struct Texts {
            $(pub $name: &'static str),*
        }

        pub const ENGLISH: Texts = Texts {
            $($name: include_str!(concat!("en/", stringify!($name), ".md")).trim_ascii_end()),*
        };
    };
}

texts!(
    system,
    auto_judge,
    hook_judge,
    hook_checker,
    goal_judge,
    goal_start,
    goal_unmet,
    plan_entry,
    plan_reentry,
    plan_reminder,
    plan_exit,
    summary,
    summary_focus,
    note_taker,
    notes_form,
    compacted,
    compacted_gap,
);
