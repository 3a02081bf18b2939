//! Unrolls loops over a shader's channels, layers and volumes.
//!
//! Drivers leave a loop rolled if its body is long. The arrays that it indexes then live in memory rather than in
//! registers, which makes a ray ten times slower.

use wesl::{
    EscapeMangler, Mangler,
    syntax::{CompoundStatement, ForStatement, GlobalDeclaration, Statement, TranslationUnit},
};

/// Unrolls each `for (var i = 0u; i < COUNT; i++)` over one of these constants. It must not `break` or `continue`.
pub(crate) fn unroll(unit: &mut TranslationUnit, counts: &[(&str, usize)]) {
    for declaration in &mut unit.global_declarations {
        if let GlobalDeclaration::Function(function) = declaration.node_mut() {
            unroll_in(&mut function.body, counts);
        }
    }
}

fn unroll_in(block: &mut CompoundStatement, counts: &[(&str, usize)]) {
    for statement in block.statements.iter_mut().map(|node| node.node_mut()) {
        match statement {
            Statement::Compound(inner) => unroll_in(inner, counts),
            Statement::While(inner) => unroll_in(&mut inner.body, counts),
            Statement::If(inner) => {
                unroll_in(&mut inner.if_clause.body, counts);
                inner.else_if_clauses.iter_mut().for_each(|clause| unroll_in(&mut clause.body, counts));
                inner.else_clause.iter_mut().for_each(|clause| unroll_in(&mut clause.body, counts));
            }
            Statement::For(inner) => {
                unroll_in(&mut inner.body, counts);
                if let Some(rounds) = rounds(inner, counts) {
                    *statement = rounds;
                }
            }
            _ => {}
        }
    }
}

fn rounds(rolled: &ForStatement, counts: &[(&str, usize)]) -> Option<Statement> {
    let Statement::Declaration(counter) = rolled.initializer.as_ref()?.node() else { return None };
    let condition = rolled.condition.as_ref()?.to_string();
    let constants = "package::constants".parse().ok()?;
    let is_bound = |name| condition == format!("{} < {}", counter.ident, EscapeMangler.mangle(&constants, name));
    let &(_, count) = counts.iter().find(|(name, _)| is_bound(name))?;
    let block = |statements: Vec<Statement>| {
        Statement::Compound(CompoundStatement {
            statements: statements.into_iter().map(Into::into).collect(),
            ..Default::default()
        })
    };
    let round = |index| {
        let fixed = format!("const {} = {index}u;", counter.ident).parse().ok()?;
        Some(block(vec![fixed, Statement::Compound(rolled.body.clone())]))
    };
    (counter.initializer.as_ref()?.to_string() == "0u")
        .then(|| (0..count).map(round).collect::<Option<_>>().map(block))?
}

#[test]
fn only_loops_over_a_count_are_unrolled() {
    let source = "import package::constants::{A_COUNT, M};
        @compute @workgroup_size(1) fn main() { var a: array<u32, 3>; for (var i = 0u; i < M; i++) { for (var c = 0u; c < A_COUNT; c++) { a[c] += i; } } }";
    let composed =
        crate::Shader::default().module("main", source).count("A_COUNT", 3).constant("M", 9).compose("main").unwrap();
    assert_eq!([composed.matches("for ").count(), composed.matches("a[c] += i").count()], [1, 3], "{composed}");
}
