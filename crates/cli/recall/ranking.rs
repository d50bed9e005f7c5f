//! Ranks passages by BM25, which favours those that have many of a query's rarer words in little
//! text. Each word is scored twice, as it was typed and in any form, so the exact form counts more.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use handoff_core::Time;
use handoff_core::records::Record;
use handoff_core::sys::Environment;
use rayon::prelude::*;

use super::passage::Text;
use super::query::{Form, Query, Stems, flattened};

/// BM25's usual constants: how soon repeats of a word stop counting, and how much length counts.
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// A passage that has a word of the query. It keeps no text, so memory stays small.
pub struct Hit {
    /// Its record's place among those that were searched, and its own place in that.
    pub record: usize,
    pub number: usize,
    pub has_phrases: bool,
    length: usize,
    hash: u64,
    /// For each term, how often it stands there as it was typed, and how often in any form.
    counts: Vec<u8>,
    score: f32,
}

/// What a scan of one record found.
#[derive(Default)]
struct Scan {
    hits: Vec<Hit>,
    passages: usize,
    length: usize,
}

struct Scanner<'a> {
    query: &'a Query,
    since: Option<Time>,
    hasher: RandomState,
}

/// The passages from after `since`, the best first. Of those that are the same, or that rank the
/// same, the one whose record is earlier in `records` comes first.
pub fn rank(
    env: &Environment,
    records: &[&Record],
    query: &Query,
    since: Option<Time>,
) -> Vec<Hit> {
    let scanner = Scanner { query, since, hasher: RandomState::new() };
    let scans: Vec<Scan> = (0..records.len())
        .into_par_iter()
        .map_init(Stems::new, |stems, index| match env.or_report(Text::of(records[index])) {
            Some(text) => scanner.scan(index, &text, stems),
            None => Scan::default(),
        })
        .collect();
    let passages = scans.iter().map(|scan| scan.passages).sum::<usize>() as f32;
    let usual_length = scans.iter().map(|scan| scan.length).sum::<usize>() as f32 / passages;
    let mut hits = Vec::from_iter(scans.into_iter().flat_map(|scan| scan.hits));
    let mut seen = HashSet::with_capacity(hits.len());
    hits.retain(|hit| seen.insert(hit.hash));

    let rarities = Vec::from_iter((0..query.terms.len() * 2).map(|column| {
        let holders = hits.iter().filter(|hit| hit.counts[column] > 0).count() as f32;
        (1.0 + (passages - holders + 0.5) / (holders + 0.5)).ln()
    }));
    for hit in &mut hits {
        let damping = K1 * (1.0 - B + B * hit.length as f32 / usual_length);
        let counts = hit.counts.iter().map(|&count| f32::from(count));
        hit.score =
            counts.zip(&rarities).map(|(count, rarity)| rarity * count / (count + damping)).sum();
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits
}

impl Scanner<'_> {
    fn scan(&self, record: usize, text: &Text, stems: &mut Stems) -> Scan {
        let mut scan = Scan::default();
        for (number, passage) in text.passages().iter().enumerate() {
            if passage.at.is_some() && passage.at < self.since {
                continue;
            }
            let length = passage.about.len() + passage.text.len();
            scan.passages += 1;
            scan.length += length;
            let mut counts = Vec::new();
            for part in [passage.about, passage.text] {
                self.query.find_in(part, stems, |term, form, _| {
                    counts.resize(self.query.terms.len() * 2, 0u8);
                    counts[term * 2] =
                        counts[term * 2].saturating_add((form == Form::Exact).into());
                    counts[term * 2 + 1] = counts[term * 2 + 1].saturating_add(1);
                });
            }
            if !counts.is_empty() {
                let mut phrases = self.query.phrases.iter();
                let has_phrases =
                    phrases.all(|phrase| flattened(&passage.whole()).contains(phrase));
                let hash = self.hasher.hash_one((passage.about, passage.text));
                scan.hits.push(Hit {
                    record,
                    number,
                    has_phrases,
                    length,
                    hash,
                    counts,
                    score: 0.0,
                });
            }
        }
        scan
    }
}
