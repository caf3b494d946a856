//! The pilot: the observations that may choose the model, since they are never ranked.

use lscover::Settings;
use lscover::ranking::Pilot;

use crate::data::records::spans;
use crate::roles::selection::Selection;
use crate::{Options, Result};

/// Knots and a penalty are few choices, so a small pilot makes them well.
const PLAIN_SHARE: usize = 3;
const PLAIN_MOST: usize = 5000;

/// A pilot, and the records of it that make the choices, in random order.
pub(crate) struct Chosen {
    pub pilot: Pilot,
    pub rows: Vec<usize>,
}

/// A pilot as the counts alone draw it.
pub(crate) struct Draw {
    pub pilot: Pilot,
    /// The most of its observations, and of their rows, that make the choices.
    pub choosing: usize,
    pub most_rows: usize,
    /// The ranked observations that the highest level needs.
    needed: usize,
}

impl Draw {
    pub fn new(options: &Options, observations: usize, responses: usize) -> Self {
        let settings: Settings = options.settings();
        let highest = options.levels.iter().max_by(|a, b| a.value().total_cmp(&b.value()));
        let level = *highest.expect("the options were checked");
        let needed = settings.ranked_needed(level, options.side, responses) as usize;
        let size = |observations: usize| match options.pilot_share {
            _ if options.learn => lscover_learn::pilot_size(observations),
            Some(share) => (share * observations as f64).ceil() as usize,
            None => (observations / PLAIN_SHARE).min(PLAIN_MOST),
        };
        // The sizes of the other groups must not sway the pilot, so its rows are capped by a constant.
        let (wanted, most_rows) = (size(observations), size(u32::MAX as usize));
        let pilot = match settings.holds_out() {
            true => settings.default_pilot(observations, level, options.side, responses),
            false => Pilot::new(
                observations,
                wanted.min(observations.saturating_sub(needed)),
                options.seed,
            ),
        };
        Self { pilot, choosing: wanted, most_rows, needed }
    }
}

/// `None` if nothing is chosen on the data and no row is held out.
pub(crate) fn choose(
    selection: &Selection,
    options: &Options,
    chooses: bool,
) -> Result<Option<Chosen>> {
    if !(chooses || options.settings().holds_out()) {
        return Ok(None);
    }
    let (schema, rows) = (&selection.schema, selection.records.len());
    let observations = schema.group.map_or(rows, |variable| schema.levels(variable).len());
    let Draw { mut pilot, choosing, most_rows, needed } =
        Draw::new(options, observations, schema.responses);
    let groups =
        schema.group.map(|variable| codes(selection, variable, |cell| cell as u32)).transpose()?;
    if let Some(variable) = schema.segment {
        let mut segments = codes(selection, variable, |cell| schema.segment_code(cell))?;
        if let Some(groups) = &groups {
            let mut of_group = vec![0; observations];
            groups
                .iter()
                .zip(&segments)
                .for_each(|(&group, &segment)| of_group[group as usize] = segment);
            segments = of_group;
        }
        pilot = spare_small_segments(&pilot, &segments, needed, options.seed)?;
    }
    let mut chosen = pilot.sample(choosing);
    if let Some(groups) = groups {
        let mut turn = vec![None; observations];
        chosen.iter().enumerate().for_each(|(place, &group)| turn[group] = Some(place));
        chosen = (0..rows).filter(|&row| turn[groups[row] as usize].is_some()).collect();
        chosen.sort_by_key(|&row| turn[groups[row] as usize]);
        chosen.truncate(most_rows);
    }
    Ok(Some(Chosen { pilot, rows: chosen }))
}

pub(crate) fn codes(
    selection: &Selection,
    variable: usize,
    code: impl Fn(f64) -> u32,
) -> Result<Vec<u32>> {
    let (records, mut codes) = (&selection.records, Vec::new());
    for span in spans(records.len(), records.width()) {
        codes.extend(records.load(span)?.column(variable).iter().map(|&cell| code(cell)));
    }
    Ok(codes)
}

/// Returns members to the ranking wherever a segment would fall short of `needed` without them.
/// This reads only the segments, and the guarantee by segment holds given those.
fn spare_small_segments(
    pilot: &Pilot,
    segments: &[u32],
    needed: usize,
    seed: u64,
) -> Result<Pilot> {
    let mut sizes = vec![0_usize; segments.iter().max().map_or(0, |&last| last as usize + 1)];
    segments.iter().for_each(|&segment| sizes[segment as usize] += 1);
    let mut spare: Vec<usize> =
        sizes.iter().map(|&size| size.checked_sub(needed).unwrap_or(size)).collect();
    let mut members = pilot.sample(pilot.len());
    members.retain(|&member| {
        let spare = &mut spare[segments[member] as usize];
        spare.checked_sub(1).inspect(|&left| *spare = left).is_some()
    });
    Ok(Pilot::from_members(segments.len(), members, seed)?)
}
