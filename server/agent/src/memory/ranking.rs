//! BM25, scaled so that one threshold serves a single note and a thousand: each word of a prompt
//! adds up to 1 to a note's score.

use serde::{Deserialize, Serialize};

use super::terms::{Term, Terms};

/// A word of the name or the description counts as so many of the body.
const HEADING_WEIGHT: f64 = 3.0;
/// BM25's k1 and b.
const SATURATION: f64 = 1.2;
const LENGTH_EFFECT: f64 = 0.75;
/// Unrelated notes that are imagined beside the real ones, so that a word can be rare among few.
const BACKGROUND: f64 = 100.0;
/// A word in no more notes than this is as rare as any.
const RARE: f64 = 3.0;
/// A note that scores less than this part of the best is left out.
const SHARE_OF_BEST: f64 = 0.5;
/// In bytes. What follows is most likely pasted.
const LONGEST_QUERY: usize = 2000;

#[derive(Serialize, Deserialize)]
pub struct Document {
    heading: Terms,
    body: Terms,
}

impl Document {
    pub fn new(heading: &str, body: &str) -> Self {
        Self { heading: Terms::of(heading), body: Terms::of(body) }
    }

    fn frequency(&self, term: Term, usual_length: f64) -> f64 {
        let length = (self.body.all().len() as f64 / usual_length).max(1.0);
        HEADING_WEIGHT * self.heading.count(term) as f64
            + self.body.count(term) as f64 / (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * length)
    }
}

/// The indexes of the documents that bear on `query`, the best first.
pub fn relevant(documents: &[&Document], query: &str) -> Vec<usize> {
    let mut terms = Terms::of(&query[..query.floor_char_boundary(LONGEST_QUERY)]).all().to_vec();
    terms.dedup();
    let (number, length) = (documents.len() as f64, documents.iter().map(|d| d.body.all().len()));
    let usual_length = (length.sum::<usize>() as f64 / number).max(1.0);
    let mut scores = vec![0.0; documents.len()];
    for &term in &terms {
        let frequencies: Vec<_> =
            documents.iter().map(|document| document.frequency(term, usual_length)).collect();
        let holders = frequencies.iter().filter(|frequency| **frequency > 0.0).count() as f64;
        let rarity = ((number + BACKGROUND) / holders.max(RARE)).log((number + BACKGROUND) / RARE);
        for (score, frequency) in scores.iter_mut().zip(frequencies) {
            *score += rarity * frequency / (frequency + SATURATION);
        }
    }
    let best = scores.iter().copied().fold(0.0, f64::max);
    let least = threshold(terms.len()).max(best * SHARE_OF_BEST);
    let mut found: Vec<_> = (0..documents.len()).filter(|index| scores[*index] >= least).collect();
    found.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    found
}

/// One rare word of a heading, or two of a body, is enough for a short prompt. A longer one meets
/// more words by chance.
fn threshold(terms: usize) -> f64 {
    0.4 + 0.12 * (terms as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Model-labelled, as are the prompts.
    const NOTES: [(&str, &str); 10] = [
        ("deploys: how to deploy to staging", "Use the blue pipeline. Never on a Friday."),
        ("database tests need real Postgres", "Mocks once hid a broken migration."),
        ("commit style", "The person wants short imperative subjects, and no emoji."),
        ("billing freeze until March", "Finance audits the invoices, so touch nothing there."),
        ("latency dashboard", "The Grafana board api-p99 is what the on-call watches."),
        ("background: ten years of Go, new to React", "Explain hooks by way of backend ideas."),
        ("authMiddleware is being replaced", "Legal objects to how session tokens are stored."),
        ("部署流程：先发布到预发环境", "周五不要上线，回滚要找运维。"),
        ("数据库迁移必须可以回退", "上次迁移锁表导致了故障。"),
        ("日志格式", "日志一律用英文，不要打印手机号。"),
    ];

    const PROMPTS: [(&str, &[usize]); 20] = [
        ("Deploy it", &[0]),
        ("We are deploying this branch to staging today, can you prepare?", &[0]),
        ("Add a test for the new migrations", &[1]),
        ("Commit this", &[2]),
        ("Round the totals on invoices in the billing module", &[3]),
        ("Why did p99 go up in Grafana?", &[4]),
        ("What does this React hook do?", &[5]),
        ("Refresh the session token in auth_middleware.rs", &[6]),
        ("Committed? Then deploy.", &[0, 2]),
        ("帮我部署一下", &[7]),
        ("给订单表写一个数据库迁移", &[8]),
        ("在登录接口加日志", &[9]),
        ("Go on.", &[]),
        ("Fix the typo in the README", &[]),
        ("Please make this function use less memory and tell me what you did", &[]),
        ("The subject of the welcome mail is cut off", &[]),
        ("Rename the blue button to Save", &[]),
        ("请修改这个文件的代码", &[]),
        ("解释一下这个排序算法", &[]),
        ("", &[]),
    ];

    #[test]
    fn the_same_notes_are_found_alone_among_few_and_among_a_thousand() {
        let notes = NOTES.map(|(heading, body)| Document::new(heading, body));
        let filler: Vec<_> = (0..990)
            .map(|n| Document::new(&format!("service s{n}"), &format!("Team t{n} owns it.")))
            .collect();
        for (prompt, wanted) in PROMPTS {
            for others in [&[][..], &filler] {
                let mut found = relevant(&Vec::from_iter(notes.iter().chain(others)), prompt);
                found.sort();
                assert_eq!(found, wanted, "{prompt}");
            }
            for (index, note) in notes.iter().enumerate() {
                let is_found = !relevant(&[note], prompt).is_empty();
                assert_eq!(is_found, wanted.contains(&index), "{prompt}: note {index} alone");
            }
        }
    }
}
