//! The prompts, a file for each in each language. `{name}` stands for something that is filled in.

#[cfg(test)]
mod tests;

use super::PromptLanguage;

macro_rules! texts {
    ($($name:ident),* $(,)?) => {
        pub struct Texts {
            $(pub $name: &'static str),*
        }

        const ENGLISH: Texts = Texts {
            $($name: include_str!(concat!("en/", stringify!($name), ".md")).trim_ascii_end()),*
        };

        const CHINESE: Texts = Texts {
            $($name: include_str!(concat!("zh/", stringify!($name), ".md")).trim_ascii_end()),*
        };

        #[cfg(test)]
        const PAIRS: &[(&str, &str, &str)] = &[$((stringify!($name), ENGLISH.$name, CHINESE.$name)),*];
    };
}

texts!(
    system,
    coding,
    lean_system,
    tools,
    lean_tools,
    project,
    project_folder,
    project_git,
    project_no_git,
    instructions,
    instructions_scoped,
    instructions_cut,
    init,
    language,
    language_ended,
    style,
    style_ended,
    style_default,
    style_concise,
    style_explanatory,
    style_learning,
    style_proactive,
    template_fix,
    template_edit,
    template_explain,
    template_tests,
    template_document,
    answer_schema,
    auto_judge,
    hook_judge,
    hook_checker,
    mcp_servers,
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
    skills,
    skill,
    skill_folder,
    skill_fork,
    skill_review,
    skill_commit,
    skill_debug,
    skill_simplify,
    agents,
    agent_setting,
    agent_report,
    agent_general,
    agent_explore,
    agent_plan,
    agent_verifier,
    agent_coordinator,
    agent_fork,
    agent_fork_result,
    agent_teammate,
    agent_planner,
    agent_plan_approved,
    agent_plan_refused,
    agent_scratch,
    team_created,
    worktree,
    memory,
    memory_cut,
    memory_recalled,
    memory_consolidate,
);

impl Texts {
    pub fn of(language: PromptLanguage) -> &'static Self {
        match language {
            PromptLanguage::En => &ENGLISH,
            PromptLanguage::Zh => &CHINESE,
        }
    }
}

/// In one pass, so that braces in a value stay as they are.
pub fn fill<const N: usize>(text: &str, values: [(&str, &str); N]) -> String {
    let mut pieces = text.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece.split_once('}').and_then(|(name, rest)| {
            values.iter().find(|(own, _)| *own == name).map(|(_, value)| [*value, rest])
        });
        filled.extend(known.unwrap_or(["{", piece]));
    }
    filled
}
