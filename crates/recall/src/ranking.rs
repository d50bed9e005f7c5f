//! Ranks passages by BM25, which favours those that have many of a query's rarer words in little
//! text.
//!
//! A word is scored in any form, and again in the form that was typed. A word that stands only in a
//! passage nearby counts a little too, since an answer seldom repeats the words of its question.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use handoff_core::Time;
use handoff_core::records::Record;
use handoff_core::sys::Environment;
use handoff_transcript::Speaker;
use rayon::prelude::*;

use super::passage::{Passage, Text};
use super::query::{Form, MOST_TERMS, Query, Stems};

/// BM25's constants: how soon repeats of a word stop counting, and how much length counts.
const K1: f32 = 0.8;
const B: f32 = 0.75;
/// What the exact form adds to a word's score.
const EXACT: f32 = 0.5;
/// How many passages away a word still counts, and for how much.
const REACH: usize = 2;
const NEARBY: f32 = 0.4;

/// A passage that has a word of the query. Of two hits, the greater is the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub has_phrases: bool,
    /// In thousandths.
    score: u32,
    /// Its record's place among those that were searched, and its own place in that.
    place: Reverse<(usize, usize)>,
    checksum: u32,
}

impl Hit {
    pub fn place(&self) -> (usize, usize) {
        self.place.0
    }
}

/// A hit that has not been scored yet. It keeps no text, so memory stays small.
struct Candidate {
    hit: Hit,
    length: usize,
    weight: f32,
    counts: Vec<Count>,
}

/// How often one term stands in a passage, and what that is worth.
#[derive(Default)]
struct Count {
    term: u8,
    exact: u8,
    any: u8,
    score: f32,
}

/// What a scan of one record found.
#[derive(Default)]
struct Scan {
    candidates: Vec<Candidate>,
    passages: usize,
    length: usize,
}

/// The passages from after `since`, the best first, with no text twice. Of those that rank the
/// same, the one whose record is earlier in `records` comes first. If any has all of the query's
/// phrases, only those that do are given.
pub fn rank(
    env: &Environment,
    records: &[&Record],
    query: &Query,
    since: Option<Time>,
) -> impl Iterator<Item = Hit> + use<> {
    let scans: Vec<Scan> = (0..records.len())
        .into_par_iter()
        .map_init(Stems::new, |stems, index| match env.or_report(Text::of(records[index])) {
            Some(text) => scan(index, &text, query, since, stems),
            None => Scan::default(),
        })
        .collect();
    let collection = Collection::of(&scans, query);
    let mut hits: BinaryHeap<Hit> =
        scans.into_par_iter().flat_map_iter(|scan| collection.score(scan.candidates)).collect();
    let has_phrases = hits.peek().is_some_and(|best| best.has_phrases);
    let mut seen = HashSet::new();
    std::iter::from_fn(move || hits.pop())
        .take_while(move |hit| hit.has_phrases == has_phrases)
        .filter(move |hit| seen.insert(hit.checksum))
}

fn scan(record: usize, text: &Text, query: &Query, since: Option<Time>, stems: &mut Stems) -> Scan {
    let mut scan = Scan::default();
    let passages = text.passages();
    for (number, passage) in passages.iter().enumerate() {
        if (passage.at.is_some() && passage.at < since) || passage.is_a_search() {
            continue;
        }
        let length = passage.about.len() + passage.text.len();
        scan.passages += 1;
        scan.length += length;
        let counts = count(passage, query, stems);
        if !counts.is_empty() {
            let hit = Hit {
                has_phrases: query.has_phrases(passage, passages.get(number + 1)),
                score: 0,
                place: Reverse((record, number)),
                checksum: crc32fast::hash(passage.about.as_bytes())
                    ^ crc32fast::hash(passage.text.as_bytes()),
            };
            scan.candidates.push(Candidate {
                hit,
                length,
                weight: weight_of(passage.speaker),
                counts,
            });
        }
    }
    scan
}

fn count(passage: &Passage, query: &Query, stems: &mut Stems) -> Vec<Count> {
    let mut counts: Vec<Count> = Vec::new();
    for part in [passage.about, passage.text] {
        query.find_in(part, stems, |term, form, _| {
            let index = counts.iter().position(|count| count.term == term).unwrap_or_else(|| {
                counts.push(Count { term, ..Count::default() });
                counts.len() - 1
            });
            let count = &mut counts[index];
            count.any = count.any.saturating_add(1);
            count.exact = count.exact.saturating_add(u8::from(form == Form::Exact));
        });
    }
    counts
}

/// People look for their own words more than for the rest, and a subagent's long report has a
/// little of everything.
fn weight_of(speaker: Option<Speaker>) -> f32 {
    match speaker {
        Some(Speaker::User(_)) | None => 1.1,
        Some(Speaker::Subagent) => 0.85,
        Some(_) => 1.0,
    }
}

/// What BM25 needs to know of all the passages that were scanned.
struct Collection {
    usual_length: f32,
    /// For each term, the worth of its exact form and of any form. The rarer, the more.
    worths: Vec<[f32; 2]>,
}

impl Collection {
    fn of(scans: &[Scan], query: &Query) -> Self {
        let passages = scans.iter().map(|scan| scan.passages).sum::<usize>() as f32;
        let mut holders = vec![[0.0; 2]; query.terms.len()];
        for count in scans.iter().flat_map(|scan| &scan.candidates).flat_map(|own| &own.counts) {
            holders[usize::from(count.term)][0] += f32::from(count.exact.min(1));
            holders[usize::from(count.term)][1] += 1.0;
        }
        let worths = holders.iter().zip(&query.terms).map(|(holders, term)| {
            holders.map(|own: f32| term.weight * (1.0 + (passages - own + 0.5) / (own + 0.5)).ln())
        });
        let length: usize = scans.iter().map(|scan| scan.length).sum();
        Self { usual_length: length as f32 / passages, worths: worths.collect() }
    }

    /// `candidates` are those of one record, in order.
    fn score(&self, mut candidates: Vec<Candidate>) -> Vec<Hit> {
        for candidate in &mut candidates {
            let damping = K1 * (1.0 - B + B * candidate.length as f32 / self.usual_length);
            for count in &mut candidate.counts {
                let [exact, any] =
                    [count.exact, count.any].map(f32::from).map(|n| n / (n + damping));
                let [exact_worth, worth] = self.worths[usize::from(count.term)];
                count.score = worth * any + EXACT * exact_worth * exact;
            }
        }
        let hits = candidates.iter().enumerate().map(|(index, own)| {
            let around = index.saturating_sub(REACH)..candidates.len().min(index + REACH + 1);
            let score = own.weight * self.score_among(own, &candidates[around]);
            Hit { score: (score * 1000.0) as u32, ..own.hit }
        });
        hits.collect()
    }

    /// The sum of the best score that each term has in `own` or near it.
    fn score_among(&self, own: &Candidate, around: &[Candidate]) -> f32 {
        let mut best = [0.0f32; MOST_TERMS];
        for other in around {
            let share = match other.hit.place().1.abs_diff(own.hit.place().1) {
                0 => 1.0,
                1..=REACH => NEARBY,
                _ => continue,
            };
            for count in &other.counts {
                let term = usize::from(count.term);
                best[term] = best[term].max(share * count.score);
            }
        }
        best[..self.worths.len()].iter().sum()
    }
}
