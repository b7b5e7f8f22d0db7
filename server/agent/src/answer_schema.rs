//! A JSON Schema that a turn's last reply must fit.

use jsonschema::Validator;
use serde_json::Value;
use tandem_text::shorten;

const MOST_FAULTS: usize = 10;

pub struct AnswerSchema {
    pub(crate) text: String,
    validator: Validator,
}

impl AnswerSchema {
    /// Nothing is fetched, so a `$ref` to another file is an error.
    pub fn parse(text: &str) -> Result<Self, String> {
        let schema: Value = jsonc_parser::parse_to_serde_value(text, &Default::default())
            .map_err(|error| error.to_string())?;
        let options = jsonschema::options().should_validate_formats(true);
        let validator = options.build(&schema).map_err(|error| describe(&error))?;
        Ok(Self { text: schema.to_string(), validator })
    }

    /// The value in a reply, or what is wrong with it.
    pub fn read(&self, reply: &str) -> Result<Value, String> {
        // Models put a code fence around it, and words around that.
        let fenced = || Some(reply.split_once("```")?.1.split_once('\n')?.1.rsplit_once("```")?.0);
        let value = serde_json::from_str(reply)
            .or_else(|error| fenced().map_or(Err(error), serde_json::from_str))
            .map_err(|error| format!("It is not JSON: {error}."))?;
        let faults = self.validator.iter_errors(&value).take(MOST_FAULTS);
        let faults: Vec<_> = faults.map(|error| describe(&error)).collect();
        if faults.is_empty() { Ok(value) } else { Err(faults.join("\n")) }
    }
}

fn describe(error: &jsonschema::ValidationError) -> String {
    let cause = shorten(&error.to_string(), 300);
    match error.instance_path().as_str() {
        "" => cause,
        place => format!("At {place}: {cause}"),
    }
}
