//! `textDocument/completion`, wherever a prompt is being written.

use tandem_agent::Completion;
use tower_lsp_server::gen_lsp_types::*;

use super::handlers::Reply;
use super::server::Server;
use super::{chat, comments, convert};

impl Server {
    pub fn complete(
        &mut self,
        at: &TextDocumentPositionParams,
        reply: Reply<Option<CompletionResponse>>,
    ) {
        let id = at.text_document.uri.as_str();
        let prompt = self.prompts.get(id);
        let is_prompt = prompt.is_some();
        let Some(buffer) = prompt.or_else(|| self.agent.workspace().buffers.get(id)) else {
            return drop(reply.send(Ok(None)));
        };
        let cursor = buffer.coordinates.offset(&buffer.text, convert::position(at.position));
        let from = |start| String::from(buffer.text.byte_slice(start..cursor));
        let typed = if is_prompt {
            Some(from(0))
        } else if buffer.path == self.chat.path {
            self.chat.expect_menu();
            let text = String::from(&buffer.text);
            chat::prompt(&text).filter(|prompt| cursor < prompt.len()).map(|_| from(0))
        } else {
            let line = from(buffer.text.line_to_byte(buffer.text.byte_to_line(cursor)));
            // Slash commands mean nothing in a comment, so its text is made not to start the prompt.
            comments::split(&line).map(|(_, text)| format!(". {text}"))
        };
        let Some(typed) = typed else { return drop(reply.send(Ok(None))) };
        let completions = self.agent.complete(typed);
        tokio::spawn(async move {
            let completions = completions.await;
            let range = convert::range(&buffer, &(cursor - completions.replace.len()..cursor));
            let item =
                |(rank, Completion { text, label, detail }): (usize, Completion)| CompletionItem {
                    label,
                    detail,
                    sort_text: Some(format!("{rank:03}")),
                    // They are matched and ranked already.
                    filter_text: Some(completions.replace.clone()),
                    text_edit: Some(CompletionItemTextEdit::TextEdit(TextEdit {
                        range,
                        new_text: text,
                    })),
                    ..Default::default()
                };
            let items = completions.items.iter().cloned().enumerate().map(item).collect();
            let list = CompletionList { is_incomplete: true, items, ..Default::default() };
            let _ = reply.send(Ok(Some(CompletionResponse::CompletionList(list))));
        });
    }
}
