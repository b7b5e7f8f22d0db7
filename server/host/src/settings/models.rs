//! The settings that say where the conversation goes and what runs to get it there.

use tandem_model::Config;

use super::intake::Intake;

impl Intake<'_, '_> {
    /// An entry replaces one of the same name whole, so that no key meets another's address.
    pub fn models(&mut self, all: &mut Config) {
        let layer = &self.parsed.layer;
        if self.origin.is_projects() {
            let keys = ["providers", "models", "modelAliases", "llamaServer"];
            for key in keys {
                if !self.parsed.document.value(key).is_null() {
                    self.warn(key, "it is ignored, as a project cannot choose it");
                }
            }
            return;
        }
        all.providers.extend(layer.providers.clone());
        all.models.extend(layer.models.clone());
        all.model_aliases.extend(layer.model_aliases.clone());
        if let Some(command) = &layer.llama_server {
            all.llama_server.clone_from(command);
        }
    }
}
