//! One small request to each model that the settings name.

use std::pin::pin;

use tandem_host::models::Models;
use tandem_model::{Block, Effort, ErrorKind, Message, Model, ModelError, Request, Role};
use tokio::sync::Notify;
use tokio::time::timeout;

use super::{Finding, Patient};

/// More than the answer takes, since some servers refuse a limit that leaves no room to reason.
const OUTPUT_TOKENS: u32 = 64;

/// One after another, since two local models may not fit in memory together.
pub async fn check(patient: &Patient) -> Vec<Finding> {
    let settings = &patient.settings;
    let others = [
        ("smallModel: ", settings.small_model.as_deref()),
        ("fallbackModel: ", settings.fallback_model.as_deref()),
        ("subagentModel: ", settings.subagent_model.as_deref().filter(|name| *name != "inherit")),
    ];
    let others = others.into_iter().filter(|(_, name)| name.is_some());
    let (mut findings, mut tried) = (Vec::new(), Vec::new());
    for (key, name) in [("", settings.model.as_deref())].into_iter().chain(others) {
        match patient.ports.machine.model(name) {
            Ok(model) if tried.iter().any(|name| name == model.name()) => {}
            Ok(model) => {
                let label = format!("{key}{}", model.name());
                let finding = timeout(patient.limit, examine(patient, &*model, &label)).await;
                findings.push(finding.unwrap_or_else(|_| patient.too_slow(&label)));
                tried.push(model.name().to_owned());
            }
            Err(cause) if name.is_none() && Models::listed(&settings.models).is_empty() => {
                findings.push(none_chosen(patient, &cause).await);
            }
            Err(cause) => findings.push(Finding::problem(
                format!("{key}{cause}"),
                "Correct that, or choose another model. `tandem models` lists those that are set up.",
            )),
        }
    }
    findings
}

async fn none_chosen(patient: &Patient, advice: &str) -> Finding {
    let (cause, fix) = advice.split_once(". ").unwrap_or((advice, ""));
    let mut fix = fix.replace(". ", ".\n");
    for (name, cost) in patient.ports.machine.offers().await {
        fix += &format!("\nTANDEM_MODEL={name} would run here: {cost}.");
    }
    Finding::problem(format!("{cause}."), fix)
}

async fn examine(patient: &Patient, model: &dyn Model, label: &str) -> Finding {
    let Some(answered) = ask(model).await else {
        let text = format!("{label} has not been downloaded yet, and so was not tried.");
        return Finding::warning(text, "Send a prompt, which downloads it.");
    };
    match answered {
        Err(error) => explain(patient, model, label, &error),
        Ok(()) if patient.settings.max_budget_usd.is_some() && model.profile().price.is_none() => {
            Finding::problem(
                format!("{label} answers, but maxBudgetUsd bars it, as its price is unknown."),
                "Give its price in the setting `models`, or try `tandem models refresh`.",
            )
        }
        Ok(()) if !model.profile().calls_tools => Finding::warning(
            format!("{label} answers, but calls no tools, and so cannot read or edit files."),
            "Choose a model that calls tools.",
        ),
        Ok(()) => Finding::fine(format!("{label} answers.")),
    }
}

/// `None` if the model has to be downloaded first. That is given up when its first bytes arrive.
async fn ask(model: &dyn Model) -> Option<Result<(), ModelError>> {
    let downloads = Notify::new();
    let mut on_progress = |line: String| {
        if line.starts_with("Downloading") && line.contains(": ") {
            downloads.notify_one();
        }
    };
    let answer = pin!(async {
        model.prepare(&mut on_progress).await?;
        let blocks = vec![Block::Text { text: "Say OK.".to_owned() }];
        let request = Request {
            system: &["Answer in one word.".to_owned()],
            messages: &[Message { role: Role::User, blocks }],
            max_tokens: OUTPUT_TOKENS,
            effort: Some(Effort::None),
            ..Request::default()
        };
        model.reply(request, &mut drop).await.map(drop)
    });
    tokio::select! {
        answer = answer => Some(answer),
        () = downloads.notified() => None,
    }
}

fn explain(patient: &Patient, model: &dyn Model, label: &str, error: &ModelError) -> Finding {
    let (text, said) = (format!("{label}: {error}"), error.message.to_lowercase());
    let says = |words: &[&str]| words.iter().any(|word| said.contains(word));
    let Some(address) = Models::address_source(&patient.settings.models, model.name()) else {
        return Finding::problem(
            text,
            "See that llama-server is installed and can load this model.",
        );
    };
    let wrong_address = format!("Check {address}: it should be the base address of the API.");
    // Providers share no codes for these, so their words have to do.
    let fix = match error.kind {
        ErrorKind::Overloaded(_) => {
            return Finding::warning(text, "The provider is busy or limits you. Try again later.");
        }
        ErrorKind::Unreachable => {
            format!("Check {address}, that the server runs, and your network and proxy.")
        }
        _ if says(&["redirects", "did not stream", "http 405"]) => wrong_address,
        ErrorKind::Passing(_) => format!("Try again. If it stays so, check {address}."),
        _ if says(&["quota", "billing", "credit", "spend limit"]) => {
            "Add credit or raise the limit, in your account at the provider.".to_owned()
        }
        _ if says(&["http 401", "http 403", "api key", "credentials", "key command"]) => {
            "Give Tandem a key that this provider accepts for this model.".to_owned()
        }
        _ if says(&["model", "deployment", "cannot fetch it"]) => {
            "Choose a model that this provider serves. `tandem models` lists some.".to_owned()
        }
        _ => wrong_address,
    };
    Finding::problem(text, fix)
}
