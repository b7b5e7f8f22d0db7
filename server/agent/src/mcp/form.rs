//! The fields of a server's form, and what the person may enter in them.

use serde_json::Value;
use tandem_text::shorten;

/// Written for a field, it leaves that empty or takes its default.
pub const NOTHING: &str = "-";
const LONGEST_HELP: usize = 1000;

pub struct Field<'a> {
    pub name: &'a str,
    /// Each value with its label.
    pub options: Vec<(Value, String)>,
    schema: &'a Value,
    is_required: bool,
}

impl<'a> Field<'a> {
    /// The required ones first, so that the form can be sent early.
    pub fn all(form: &'a Value) -> Vec<Self> {
        let field = |(name, schema): (&'a String, &'a Value)| Self {
            options: options(schema),
            is_required: list(&form["required"]).any(|required| required == name),
            name,
            schema,
        };
        let mut all: Vec<_> =
            form["properties"].as_object().into_iter().flatten().map(field).collect();
        all.sort_by_key(|field| !field.is_required);
        all
    }

    pub fn title(&self) -> &str {
        self.schema["title"].as_str().unwrap_or(self.name)
    }

    pub fn help(&self) -> Option<String> {
        let several = self.is("array").then_some("Write several with commas between them.");
        let lines: Vec<_> =
            self.schema["description"].as_str().into_iter().chain(several).collect();
        (!lines.is_empty()).then(|| shorten(&lines.join("\n"), LONGEST_HELP))
    }

    pub fn default(&self) -> Option<Value> {
        self.schema.get("default").cloned()
    }

    pub fn may_skip(&self) -> bool {
        !self.is_required || self.default().is_some()
    }

    pub fn skip_label(&self) -> String {
        self.default().map_or("Leave it empty".to_owned(), |value| format!("Use {value}"))
    }

    pub fn is_number(&self) -> bool {
        self.is("number") || self.is("integer")
    }

    pub fn takes_text(&self) -> bool {
        self.options.is_empty() || self.is("array")
    }

    /// `number` counts from 1.
    pub fn option(&self, number: &str) -> Option<Value> {
        let (value, _) = self.options.get(number.parse::<usize>().ok()?.checked_sub(1)?)?;
        Some(if self.is("array") { vec![value.clone()].into() } else { value.clone() })
    }

    pub fn read(&self, text: &str) -> Result<Option<Value>, String> {
        let text = text.trim();
        Ok(Some(match self.schema["type"].as_str() {
            _ if text == NOTHING && self.may_skip() => return Ok(self.default()),
            Some("integer") => {
                let number: i64 =
                    text.parse().map_err(|_| format!("{text} is not a whole number"))?;
                self.within(number as f64, ["minimum", "maximum"], "")?;
                number.into()
            }
            Some("number") => {
                let number = text.parse().ok().filter(|number: &f64| number.is_finite());
                let number = number.ok_or_else(|| format!("{text} is not a number"))?;
                self.within(number, ["minimum", "maximum"], "")?;
                number.into()
            }
            Some("array") => {
                let values = text.split(',').map(|word| self.named(word.trim()));
                let values: Vec<_> = values.collect::<Result<_, _>>()?;
                self.within(values.len() as f64, ["minItems", "maxItems"], " choices")?;
                values.into()
            }
            _ => {
                self.within(
                    text.chars().count() as f64,
                    ["minLength", "maxLength"],
                    " characters",
                )?;
                self.check_format(text)?;
                text.into()
            }
        }))
    }

    fn is(&self, kind: &str) -> bool {
        self.schema["type"] == kind
    }

    fn named(&self, word: &str) -> Result<Value, String> {
        let is_it =
            |(value, label): &&(Value, String)| value == word || label.eq_ignore_ascii_case(word);
        let by_number =
            word.parse::<usize>().ok().and_then(|n| self.options.get(n.checked_sub(1)?));
        let option = self.options.iter().find(is_it).or(by_number);
        option
            .map(|(value, _)| value.clone())
            .ok_or_else(|| format!("{word} is not one of the choices"))
    }

    fn within(&self, amount: f64, bounds: [&str; 2], unit: &str) -> Result<(), String> {
        match bounds.map(|key| self.schema[key].as_f64()) {
            [Some(least), _] if amount < least => Err(format!("the least is {least}{unit}")),
            [_, Some(most)] if amount > most => Err(format!("the most is {most}{unit}")),
            _ => Ok(()),
        }
    }

    /// Catches slips, since a server that refuses one field loses the whole form.
    fn check_format(&self, text: &str) -> Result<(), String> {
        let shape: String =
            text.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
        let (fits, example) = match self.schema["format"].as_str() {
            Some("email") => (text.contains('@') && !text.contains(' '), "name@example.com"),
            Some("uri") => (text.contains(':') && !text.contains(' '), "https://example.com"),
            Some("date") => (shape == "0000-00-00", "2030-12-31"),
            Some("date-time") => (shape.starts_with("0000-00-00T00:00:00"), "2030-12-31T09:00:00Z"),
            _ => return Ok(()),
        };
        fits.then_some(()).ok_or_else(|| format!("write it like {example}"))
    }
}

fn options(schema: &Value) -> Vec<(Value, String)> {
    if schema["type"] == "boolean" {
        return vec![(true.into(), "Yes".to_owned()), (false.into(), "No".to_owned())];
    }
    let schema = schema.get("items").unwrap_or(schema);
    let labelled = |value: &Value, label: &Value| {
        let label =
            label.as_str().or(value.as_str()).map_or_else(|| value.to_string(), str::to_owned);
        (value.clone(), label)
    };
    let plain = list(&schema["enum"]).zip(0..).map(|(v, at)| labelled(v, &schema["enumNames"][at]));
    let titled = list(&schema["oneOf"]).chain(list(&schema["anyOf"]));
    plain.chain(titled.map(|one| labelled(&one["const"], &one["title"]))).collect()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
