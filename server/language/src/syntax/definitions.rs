//! Which nodes of each grammar define something worth listing, and what they call it.

use tree_sitter::Node;

use super::grammar::Grammar;
use super::{children, text_of};

pub struct Definition {
    pub name: String,
    pub line: usize,
}

/// Constants inside functions are left out.
pub fn find(grammar: Grammar, node: Node, in_function: bool, text: &str) -> Option<Definition> {
    let name = match grammar {
        Grammar::Rust if node.kind() == "impl_item" => return rust_impl(node, text),
        Grammar::Rust => rust(node, in_function),
        Grammar::Python => python(node, in_function, text),
        Grammar::JavaScript | Grammar::TypeScript | Grammar::Tsx => script(node, in_function),
        Grammar::Go => go(node, in_function),
        Grammar::C | Grammar::Cpp => c(node, in_function),
        Grammar::Java => java(node, text),
        Grammar::Lua => lua(node, in_function, text),
        Grammar::Bash => bash(node, in_function, text),
        Grammar::Json => node.child_by_field_name("key"),
    }?;
    let line = name.start_position().row;
    let name = text_of(name, text).trim_matches(['"', '\'']);
    (!name.is_empty()).then(|| Definition { name: name.to_owned(), line })
}

pub fn is_function(kind: &str) -> bool {
    matches!(
        kind,
        "arrow_function"
            | "constructor_declaration"
            | "func_literal"
            | "function_declaration"
            | "function_definition"
            | "function_expression"
            | "function_item"
            | "generator_function"
            | "generator_function_declaration"
            | "method_declaration"
            | "method_definition"
    )
}

/// Whether all of `node` belongs to the definition in it.
pub fn is_wrapper(node: Node) -> bool {
    match node.kind() {
        "decorated_definition" | "export_statement" | "template_declaration" => true,
        "ambient_declaration"
        | "const_declaration"
        | "declaration_command"
        | "expression_statement"
        | "lexical_declaration"
        | "type_declaration"
        | "var_declaration"
        | "variable_declaration" => node.named_child_count() == 1,
        _ => false,
    }
}

fn name(node: Node<'_>) -> Option<Node<'_>> {
    node.child_by_field_name("name")
}

fn is_constant(name: Node, text: &str) -> bool {
    let name = text_of(name, text);
    name.contains(char::is_uppercase)
        && name.chars().all(|c| c.is_uppercase() || c.is_ascii_digit() || c == '_')
}

fn rust(node: Node<'_>, in_function: bool) -> Option<Node<'_>> {
    match node.kind() {
        "function_item" | "function_signature_item" | "macro_definition" | "mod_item" => name(node),
        "struct_item" | "enum_item" | "union_item" | "trait_item" | "type_item" => name(node),
        "const_item" | "static_item" if !in_function => name(node),
        _ => None,
    }
}

fn rust_impl(node: Node, text: &str) -> Option<Definition> {
    let target = node.child_by_field_name("type")?;
    let name = match node.child_by_field_name("trait") {
        Some(what) => format!("impl {} for {}", text_of(what, text), text_of(target, text)),
        None => format!("impl {}", text_of(target, text)),
    };
    Some(Definition { name, line: node.start_position().row })
}

fn python<'tree>(node: Node<'tree>, in_function: bool, text: &str) -> Option<Node<'tree>> {
    let left = || node.child_by_field_name("left");
    match node.kind() {
        "function_definition" | "class_definition" => name(node),
        "type_alias_statement" => left(),
        "assignment" if !in_function => left().filter(|&name| is_constant(name, text)),
        _ => None,
    }
}

fn script(node: Node<'_>, in_function: bool) -> Option<Node<'_>> {
    let field = |name| node.child_by_field_name(name);
    let holds_function = |name| field(name).is_some_and(|value| is_function(value.kind()));
    match node.kind() {
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            name(node)
        }
        "method_definition" | "method_signature" | "abstract_method_signature" => name(node),
        "class_declaration" | "abstract_class_declaration" | "interface_declaration" => name(node),
        "type_alias_declaration" | "enum_declaration" | "internal_module" | "module" => name(node),
        "variable_declarator" if !in_function || holds_function("value") => {
            name(node).filter(|name| name.kind() == "identifier")
        }
        "public_field_definition" if holds_function("value") => name(node),
        "field_definition" if holds_function("value") => field("property"),
        "pair" if !in_function && holds_function("value") => field("key"),
        "assignment_expression" if holds_function("right") => field("left"),
        _ => None,
    }
}

fn go(node: Node<'_>, in_function: bool) -> Option<Node<'_>> {
    match node.kind() {
        "function_declaration" | "method_declaration" | "method_elem" => name(node),
        "type_spec" | "type_alias" => name(node),
        "const_spec" | "var_spec" if !in_function => name(node),
        _ => None,
    }
}

fn c(node: Node<'_>, in_function: bool) -> Option<Node<'_>> {
    let has = |field| node.child_by_field_name(field).is_some();
    match node.kind() {
        "function_definition" | "type_definition" => Some(declared(node)?.0),
        "declaration" | "field_declaration" if !in_function => {
            let (name, is_function) = declared(node)?;
            (is_function || node.kind() == "declaration").then_some(name)
        }
        "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
            name(node).filter(|_| has("body"))
        }
        "namespace_definition" | "alias_declaration" | "concept_definition" => name(node),
        "preproc_def" | "preproc_function_def" if has("value") => name(node),
        _ => None,
    }
}

/// The name at the heart of a C declarator, and whether it is that of a function.
fn declared(node: Node<'_>) -> Option<(Node<'_>, bool)> {
    let (mut node, mut is_function) = (node.child_by_field_name("declarator")?, false);
    while node.kind().ends_with("_declarator") {
        is_function |= node.kind() == "function_declarator";
        node = node.child_by_field_name("declarator").or_else(|| node.named_child(0))?;
    }
    Some((node, is_function))
}

fn java<'tree>(node: Node<'tree>, text: &str) -> Option<Node<'tree>> {
    match node.kind() {
        "class_declaration" | "interface_declaration" | "enum_declaration" => name(node),
        "record_declaration" | "annotation_type_declaration" => name(node),
        "method_declaration" | "constructor_declaration" => name(node),
        "field_declaration" | "constant_declaration" => {
            name(node.child_by_field_name("declarator")?).filter(|&name| is_constant(name, text))
        }
        _ => None,
    }
}

fn lua<'tree>(node: Node<'tree>, in_function: bool, text: &str) -> Option<Node<'tree>> {
    let holds_function = |node: Node| {
        node.child_by_field_name("value").is_some_and(|value| is_function(value.kind()))
    };
    match node.kind() {
        "function_declaration" => name(node),
        "field" if !in_function && holds_function(node) => name(node),
        "assignment_statement" => {
            let parts = children(node);
            let (name, values) = (name(*parts.first()?)?, *parts.last()?);
            (holds_function(values) || !in_function && is_constant(name, text)).then_some(name)
        }
        _ => None,
    }
}

fn bash<'tree>(node: Node<'tree>, in_function: bool, text: &str) -> Option<Node<'tree>> {
    match node.kind() {
        "function_definition" => name(node),
        "variable_assignment" if !in_function => name(node).filter(|&name| is_constant(name, text)),
        _ => None,
    }
}
