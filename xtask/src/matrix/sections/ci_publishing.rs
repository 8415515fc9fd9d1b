//! The keys of `ci` that say where and when the workflows publish: `s3` and `nightly`.

use super::source::check_rev;
use crate::matrix::syntax::Shape::{self, Number, Record, Text};
use crate::matrix::syntax::{At, Node, Reader, optional, parsed, placed, required};
use crate::term::Span;
use crate::util::aws;

const DEFAULT_CRON: &str = "37 2 * * *";
const DEFAULT_KEEP: u32 = 14;

pub const S3: Shape = Record(&[
    required("to", Text, "`s3://BUCKET/PREFIX`."),
    optional("endpoint", Text, "The store's address, unless it is Amazon's."),
    optional("region", Text, "The bucket's region. Default: us-east-1."),
    optional(
        "url",
        Text,
        "The address from which users get those files. A nightly needs it. Default: `installer.url`.",
    ),
]);

pub const NIGHTLY: Shape = Record(&[
    optional("cron", Text, "When it runs, in UTC. Default: `37 2 * * *`."),
    optional(
        "rev",
        Text,
        "The branch of the engine's git source to follow, or a pattern of its tags. Default: the pinned commit.",
    ),
    optional("keep", Number, "How many nightlies stay published. 0 keeps all. Default: 14."),
]);

#[derive(Debug)]
pub struct Bucket {
    pub to: String,
    pub endpoint: Option<String>,
    pub region: Option<String>,
    pub url: Option<String>,
}

#[derive(Debug)]
pub struct Nightly {
    pub cron: String,
    pub rev: Option<At<String>>,
    pub keep: u32,
    pub span: Span,
}

impl Reader<'_> {
    pub(super) fn ci_bucket(&mut self, ci: &Node) -> Option<Bucket> {
        let node = ci.get("s3")?;
        if let Some(repository) = ci.get("repository") {
            self.refuse(
                repository,
                "the workflows publish to one place",
                "remove either this or `s3`",
            );
        }
        let to = node.get("to")?;
        if !aws::is_bucket(to.text()) || to.text().contains('@') {
            self.refuse(to, "this is not the address of a bucket", "write s3://BUCKET/PREFIX");
        }
        let mut address = |key| {
            let node = node.get(key)?;
            self.quotable(node)?;
            self.public_address(node)
        };
        Some(Bucket {
            endpoint: address("endpoint"),
            url: address("url"),
            region: node.get("region").and_then(|region| self.quotable(region)),
            to: self.quotable(to)?,
        })
    }

    pub(super) fn ci_nightly(&mut self, ci: &Node) -> Option<Nightly> {
        let (key, node) = ci.entry("nightly")?;
        if parsed(ci, "nightly") == Some(false) {
            return None;
        }
        let cron = node.get("cron");
        if let Some(cron) = cron.filter(|cron| !is_cron(cron.text())) {
            let help = "write its five fields, as in \"37 2 * * *\" for 02:37 each day";
            self.refuse(cron, format!("`{}` is not a schedule", cron.text()), help);
        }
        let rev = node.get("rev");
        if let Some(rev) = rev
            && let Err(problem) = check_rev(rev.text())
        {
            self.problems.push(problem.at(rev.span.clone()));
        }
        Some(Nightly {
            cron: cron.map_or(DEFAULT_CRON, Node::text).to_owned(),
            rev: rev.map(placed),
            keep: parsed(node, "keep").unwrap_or(DEFAULT_KEEP),
            span: key.span.clone(),
        })
    }
}

/// Whether it has cron's five fields, with each number in its range.
fn is_cron(text: &str) -> bool {
    let ranges = [0..=59, 0..=23, 1..=31, 1..=12, 0..=6];
    let fields: Vec<&str> = text.split(' ').filter(|field| !field.is_empty()).collect();
    let is_valid = |(field, range): (&&str, &std::ops::RangeInclusive<u8>)| {
        field.split(',').all(|item| {
            let (values, step) = item.split_once('/').unwrap_or((item, "1"));
            let is_name = |value: &str| {
                value.len() == 3 && value.bytes().all(|byte| byte.is_ascii_alphabetic())
            };
            let is_value = |value: &str| {
                is_name(value) || value.parse().is_ok_and(|number| range.contains(&number))
            };
            step.parse::<u8>().is_ok_and(|step| step > 0)
                && (values == "*" || values.split('-').all(is_value))
        })
    };
    fields.len() == ranges.len() && fields.iter().zip(&ranges).all(is_valid)
}
