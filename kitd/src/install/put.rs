//! Deciding what installing an item takes.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use kit_protocol::{
    Error, Result,
    install::{InstallStep, StepState},
};

use super::{
    draft::{Action, Node, Seen},
    plan::Plan,
    record::{Claim, ClaimAt, Digest, Displaced, Fate, Origin, Owner, Slot},
    take::{Tally, is_tools_link},
};
use crate::{
    agents::install::{Content, Item, Part, Site, hook_commands},
    os::edit::{self, config::Syntax},
};

/// A part, with what the record and the disk know it by.
pub struct Wanted<'a> {
    pub part: &'a Part,
    pub path: PathBuf,
    pub slot: Slot,
    pub digest: Digest,
}

/// What becomes of whatever is in a part's place.
enum Occupant {
    /// There is none, or it is the tool's own.
    Replace,
    /// It is kept, and an uninstall puts it back.
    Displace,
    /// It is the user's edit of what kit put there, and goes to a backup.
    SetAside,
}

/// The work on one item.
struct Putting<'a> {
    plan: &'a mut Plan,
    site: &'a Site<'a>,
    owner: Owner,
    digests: HashSet<Digest>,
    has_written: bool,
    has_added: bool,
    has_kept_an_edit: bool,
    found_rules: Vec<ClaimAt>,
    remarks: Vec<String>,
}

impl Plan {
    pub fn wanted<'a>(&mut self, site: &Site, part: &'a Part) -> Wanted<'a> {
        let (slot, digest) =
            (Slot::of(&part.content, site.tool), Digest::of_content(&part.content));
        Wanted { part, path: self.path_of(part), slot, digest }
    }

    /// Installs `item`, of which earlier calls installed the claims in `earlier`.
    pub fn put(&mut self, site: &Site, item: &Item, earlier: &[ClaimAt]) {
        let outcome = match &item.refusal {
            Some(refusal) if item.is_withdrawn => {
                self.take(site, item, earlier).map(|_| refusal.clone())
            }
            Some(refusal) => Ok(refusal.clone()),
            None => self.try_put(site, item, earlier),
        };
        let (state, detail) = outcome.unwrap_or_else(|error| (StepState::Failed, error.message));
        let path = item.parts.last().map(|part| part.path.clone());
        self.report(InstallStep { path, ..site.step(&item.name, state, detail) });
    }

    fn try_put(
        &mut self,
        site: &Site,
        item: &Item,
        earlier: &[ClaimAt],
    ) -> Result<(StepState, String)> {
        let wanted: Vec<_> = item.parts.iter().map(|part| self.wanted(site, part)).collect();
        let owner = Owner::new(site, &item.name);
        // All that can go wrong is found first, so that an item goes in whole or not at all.
        for part in &wanted {
            self.draft.look(
                &part.path,
                &Claim::new(part.slot.clone(), part.digest.clone()),
                &|_| false,
            )?;
            if let Some(rival) = self.rival(site, part) {
                return Ok((StepState::Skipped, format!("{} {rival}", part.part.path.display())));
            }
        }
        let mut gone = Tally::default();
        let paths: HashSet<_> = wanted.iter().map(|part| &part.path).collect();
        for at in earlier.iter().filter(|_| !item.adds_up) {
            let slot = &self.record.claims(&at.0)[at.1].slot;
            let is_wanted = paths.contains(&at.0)
                && (*slot == Slot::Whole
                    || wanted.iter().any(|it| (&it.path, &it.slot) == (&at.0, slot)));
            if !is_wanted {
                self.retire(site, &owner, at, &mut gone)?;
            }
        }
        for part in &item.obsolete {
            self.sweep(site, part, &mut gone)?;
        }

        let digests = wanted.iter().map(|part| part.digest.clone()).collect();
        let (has_written, has_kept_an_edit, found_rules, remarks) =
            (gone.has_removed, false, vec![], vec![]);
        let mut putting = Putting {
            plan: self,
            site,
            owner,
            digests,
            has_written,
            has_added: false,
            has_kept_an_edit,
            found_rules,
            remarks,
        };
        wanted.iter().try_for_each(|part| putting.put(part))?;
        Ok(putting.finish(item))
    }

    /// The live claim on exactly this part's place.
    pub fn claim_on(&self, wanted: &Wanted) -> Option<usize> {
        self.record.claims(&wanted.path).iter().position(|claim| {
            let is_element = matches!(claim.slot, Slot::Element { .. });
            claim.is_live()
                && (!is_element || claim.digest == wanted.digest)
                && claim.slot == wanted.slot
        })
    }

    /// Who needs other contents in this part's place, as the rest of a sentence about its path.
    fn rival(&self, site: &Site, wanted: &Wanted) -> Option<String> {
        let claim = &self.record.claims(&wanted.path)[self.claim_on(wanted)?];
        let other_tool = claim.owners.iter().find(|owner| owner.tool != site.tool);
        let other_agent =
            claim.owners.iter().find(|it| it.agent != site.agent && claim.fate == Fate::Wanted);
        match (other_tool, other_agent) {
            _ if claim.digest == wanted.digest => None,
            (Some(owner), _) => Some(format!("has the {} of the tool {}", owner.item, owner.tool)),
            (_, Some(owner)) => {
                Some(format!("is also {}'s, and holds the variant for it", owner.agent))
            }
            _ => None,
        }
    }
}

impl Putting<'_> {
    fn put(&mut self, wanted: &Wanted) -> Result<()> {
        let path = &wanted.path;
        let index = self.plan.claim_on(wanted).or_else(|| self.predecessor(wanted));
        let claims = self.plan.record.claims(path);
        let mut claim = match index {
            Some(index) => claims[index].clone(),
            None => Claim::new(wanted.slot.clone(), wanted.digest.clone()),
        };
        let is_spoken_for = |digest: &Digest| {
            self.digests.contains(digest)
                || claims.iter().any(|it| it.is_live() && it.knows(digest))
        };
        let mut seen = self.plan.draft.look(path, &claim, &is_spoken_for)?;
        if claim.digest != wanted.digest {
            // The user may have put the new version there already.
            let new = Claim::new(wanted.slot.clone(), wanted.digest.clone());
            seen = self.plan.draft.look(path, &new, &|_| true)?.or(seen);
        }
        let is_kits = index.is_some() && claim.origin == Origin::Kit;

        let occupant = match &seen {
            None => Some(Occupant::Replace),
            Some(seen) if seen.digest.as_ref() == Some(&wanted.digest) => {
                if index.is_none() && !self.is_tools_own(wanted, true)? {
                    claim.origin = Origin::Found;
                    if matches!(&wanted.slot, Slot::Element { commands, .. } if commands.is_empty())
                    {
                        self.found_rules.push((path.clone(), self.plan.record.claims(path).len()));
                    }
                }
                self.lacks_its_mode(wanted)?.then_some(Occupant::Replace)
            }
            Some(seen) if is_kits && seen.is_known_to(&claim) => Some(Occupant::Replace),
            Some(seen) if self.does_the_same(wanted, seen)? => {
                if let Some(index) = index {
                    self.plan.record.file(path).claims[index].fate = Fate::Wanted;
                }
                return Ok(());
            }
            Some(seen)
                if is_kits
                    && claim.pending
                    && self.is_yet_to_be_displaced(wanted, &claim, seen)? =>
            {
                Some(Occupant::Displace)
            }
            Some(_) if is_kits => {
                let is_block = matches!(wanted.slot, Slot::Block { .. });
                let is_kept = claim.digest == wanted.digest && !claim.pending && !is_block;
                self.has_kept_an_edit |= is_kept;
                (!is_kept).then_some(Occupant::SetAside)
            }
            Some(_) if self.is_tools_own(wanted, false)? => Some(Occupant::Replace),
            Some(_) => Some(Occupant::Displace),
        };
        if let Some(occupant) = occupant {
            self.has_added |= seen.is_none();
            self.write(wanted, seen, occupant, &mut claim)?;
            if is_kits && claim.digest != wanted.digest {
                claim.former.push(claim.digest.clone());
            }
            (claim.origin, claim.pending, self.has_written) = (Origin::Kit, true, true);
        }
        (claim.slot, claim.digest, claim.fate) =
            (wanted.slot.clone(), wanted.digest.clone(), Fate::Wanted);
        if !claim.owners.contains(&self.owner) {
            claim.owners.push(self.owner.clone());
        }
        let claims = &mut self.plan.record.file(path).claims;
        match index {
            Some(index) => claims[index] = claim,
            None => claims.push(claim),
        }
        Ok(())
    }

    /// The tool's earlier group of hooks that this one is a new version of: one for the same event
    /// that this call does not repeat, with the same commands or else the same matcher.
    fn predecessor(&self, wanted: &Wanted) -> Option<usize> {
        let Slot::Element { keys, commands, matcher } = &wanted.slot else { return None };
        let claims = self.plan.record.claims(&wanted.path).iter().enumerate();
        let candidates = claims.filter_map(|(index, claim)| {
            let Slot::Element { keys: event, commands: old, matcher: old_matcher } = &claim.slot
            else {
                return None;
            };
            let is_free = claim.fate == Fate::Undecided
                && (event, &claim.owners[..]) == (keys, std::slice::from_ref(&self.owner))
                && !self.digests.contains(&claim.digest);
            let likeness = (old == commands, old_matcher == matcher && claim.origin == Origin::Kit);
            (is_free && likeness != (false, false)).then_some((likeness, std::cmp::Reverse(index)))
        });
        (!commands.is_empty()).then(|| candidates.max())?.map(|(_, index)| index.0)
    }

    /// Whether what is there is the tool's though the record does not have it.
    fn is_tools_own(&mut self, wanted: &Wanted, is_as_wanted: bool) -> Result<bool> {
        let generated = &self.site.generated;
        if wanted.part.is_marked || wanted.part.path.starts_with(generated) {
            return Ok(true);
        }
        Ok(wanted.slot == Slot::Whole
            && matches!(self.plan.draft.node(&wanted.path)?, Node::Link(target)
                if if is_as_wanted { target.starts_with(generated) } else { is_tools_link(self.site, &target) }))
    }

    fn lacks_its_mode(&mut self, wanted: &Wanted) -> Result<bool> {
        Ok(matches!(wanted.part.content, Content::File { executable: true, .. })
            && matches!(self.plan.draft.node(&wanted.path)?, Node::File { executable: false, .. }))
    }

    /// Whether the user has it in a form of their own: the source itself or another way to it, or
    /// the hook in a group with others.
    fn does_the_same(&mut self, wanted: &Wanted, seen: &Seen) -> Result<bool> {
        match &wanted.part.content {
            Content::Link(target) => {
                let target = edit::resolve(target);
                if target != wanted.path && target.starts_with(&wanted.path) {
                    let path = wanted.part.path.display();
                    return Err(Error::invalid_input(format!(
                        "{path} holds the source that it is to link to"
                    )));
                }
                Ok(edit::resolve(&wanted.path) == target)
            }
            Content::Element { value, .. } => {
                self.plan.draft.config(&wanted.path, Syntax::Json, |config| {
                    let there = config.get(&seen.keys)?.map(hook_commands).unwrap_or_default();
                    let own = hook_commands(value);
                    Ok(there.len() > own.len() && own.iter().all(|it| there.contains(it)))
                })
            }
            _ => Ok(false),
        }
    }

    /// Whether a run was cut short before it had moved the user's own thing out of the way.
    fn is_yet_to_be_displaced(
        &mut self,
        wanted: &Wanted,
        claim: &Claim,
        seen: &Seen,
    ) -> Result<bool> {
        Ok(match &claim.displaced {
            Some(Displaced::MovedTo(backup)) => self.plan.draft.node(backup)? == Node::Absent,
            Some(Displaced::LinkTo(target)) => {
                self.plan.draft.node(&wanted.path)? == Node::Link(target.clone())
            }
            Some(Displaced::Value(original)) => {
                seen.digest == Some(Digest::of_value(&original.value))
            }
            None => false,
        })
    }

    fn write(
        &mut self,
        wanted: &Wanted,
        seen: Option<Seen>,
        occupant: Occupant,
        claim: &mut Claim,
    ) -> Result<()> {
        let (path, name) = (&wanted.path, &wanted.part.path);
        self.plan.make_room(path);
        let whole = match &wanted.part.content {
            Content::Link(target) => Action::Link(target.clone()),
            Content::File { bytes, executable } => {
                Action::Write { bytes: bytes.clone(), executable: *executable }
            }
            _ => return self.edit(wanted, seen, occupant, claim),
        };
        match (self.plan.draft.node(path)?, occupant) {
            (Node::Absent, _) => {}
            (Node::File { .. }, Occupant::Replace) if matches!(whole, Action::Write { .. }) => {}
            (Node::Link(_) | Node::File { .. }, Occupant::Replace) => {
                self.plan.act(path, Action::Remove)?
            }
            (Node::Link(target), Occupant::Displace) => {
                self.remarks
                    .push(format!("an uninstall puts back your link to {}", target.display()));
                claim.displaced = Some(Displaced::LinkTo(target));
                self.plan.act(path, Action::Remove)?;
            }
            (_, occupant) => {
                let backup = self.plan.draft.free_backup(&out_of_sight(path));
                self.remarks.push(format!("your {} is now {}", name.display(), backup.display()));
                if matches!(occupant, Occupant::Displace) {
                    claim.displaced = Some(Displaced::MovedTo(backup.clone()));
                }
                self.plan.act(path, Action::MoveTo(backup))?;
            }
        }
        self.plan.act(path, whole)
    }

    fn edit(
        &mut self,
        wanted: &Wanted,
        seen: Option<Seen>,
        occupant: Occupant,
        claim: &mut Claim,
    ) -> Result<()> {
        let (path, name, plan) = (&wanted.path, &wanted.part.path, &mut *self.plan);
        plan.start_edit(path, name, &wanted.slot)?;
        let backup = matches!(occupant, Occupant::SetAside).then(|| plan.draft.free_backup(name));
        let text = plan.draft.text(path, wanted.slot.syntax())?;
        if let Some(backup) = backup {
            self.remarks.push(format!(
                "your changes to it are in {}",
                text.backup.get_or_insert(backup).display()
            ));
        }
        plan.record.files.entry(path.clone()).or_default().created |= text.file.text().is_none();

        let syntax = wanted.slot.syntax().unwrap_or(Syntax::Json);
        let made = match (&wanted.part.content, seen) {
            (Content::Entry { value, .. } | Content::Element { value, .. }, Some(seen)) => {
                let original =
                    plan.draft.config(path, syntax, |it| it.replace(&seen.keys, value.clone()))?;
                if matches!(occupant, Occupant::Displace) {
                    self.remarks.push("an uninstall puts back the entry that this replaced".into());
                    claim.displaced = Some(Displaced::Value(original));
                }
                Vec::new()
            }
            (Content::Entry { keys, value, .. }, None) => {
                plan.draft.config(path, syntax, |it| it.insert(keys, value.clone()))?
            }
            (Content::Element { keys, value }, None) => {
                plan.draft.config(path, syntax, |it| it.push(keys, value.clone()))?
            }
            (Content::Block(inner), _) => {
                plan.draft.block(path, self.site.tool, |markers, text| {
                    *text = markers.put(text, inner)?;
                    Ok(Vec::new())
                })?
            }
            (Content::Link(_) | Content::File { .. }, _) => Vec::new(),
        };
        let known = &mut plan.record.file(path).made;
        known.retain(|keys| !made.contains(keys));
        known.extend(made);
        Ok(())
    }

    fn finish(mut self, item: &Item) -> (StepState, String) {
        for (path, index) in self.found_rules.iter().filter(|_| self.has_added) {
            self.plan.record.file(path).claims[*index].origin = Origin::User;
        }
        let (state, summary) = match (self.has_written, self.has_kept_an_edit) {
            (true, false) => (StepState::Installed, "installed"),
            (true, true) => (StepState::Installed, "installed, around your changes to it"),
            (false, false) => (StepState::Present, "up to date"),
            (false, true) => {
                (StepState::Skipped, "you have changed it; delete it to get the tool's own again")
            }
        };
        self.remarks.dedup();
        let lines = [summary.into()].into_iter().chain(self.remarks).chain(item.note.clone());
        (state, lines.collect::<Vec<_>>().join("; "))
    }
}

/// What to name a backup after. An agent would load a folder left among its skills as one more.
fn out_of_sight(path: &Path) -> PathBuf {
    match (path.is_dir(), path.parent(), path.file_name()) {
        (true, Some(folder), Some(name)) => edit::backup_path(folder, 0).join(name),
        _ => path.into(),
    }
}
