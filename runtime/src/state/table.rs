//! The keys of one namespace: a hash index to slots, and which of them differ from what is stored.

use hashbrown::hash_table::Entry;
use hashbrown::{HashSet, HashTable};

use super::Slot;
use super::keys::{self, KeyBuf, Keys, Packed};

/// Changed since it was last written.
const DIRTY: u8 = 1;
/// Written at some time, so that removing it must be written too.
const STORED: u8 = 2;

/// Free of generics, so that the probing loop is compiled once.
#[derive(Default)]
pub(super) struct KeyTable {
    index: HashTable<Slot>,
    /// By slot; `None` where the slot is free.
    keys: Vec<Option<KeyBuf>>,
    free: Vec<Slot>,
    /// By slot, if changes are tracked.
    flags: Vec<u8>,
    /// The slots that were dirty at some time since the last write.
    dirty: Vec<Slot>,
    /// Stored keys that were removed since the last write.
    removed: HashSet<KeyBuf>,
}

fn key_at(keys: &[Option<KeyBuf>], slot: Slot) -> &[u8] {
    keys[slot as usize].as_deref().unwrap_or_default()
}

impl KeyTable {
    pub fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    /// The number of slots, free ones included.
    pub fn capacity(&self) -> usize {
        self.keys.len()
    }

    /// How many keys it holds memory for.
    pub fn weight(&self) -> usize {
        self.capacity() + self.removed.len()
    }

    pub fn keys(&self, slots: &[Slot]) -> Packed {
        slots.iter().map(|&slot| key_at(&self.keys, slot)).collect()
    }

    /// The slots in use, from `first` on.
    pub fn used(&self, first: usize) -> impl Iterator<Item = Slot> {
        (first..self.keys.len()).filter(|&slot| self.keys[slot].is_some()).map(|slot| slot as Slot)
    }

    #[inline]
    pub fn find(&self, key: &[u8], hash: u64) -> Option<Slot> {
        self.index.find(hash, |slot| key_at(&self.keys, *slot) == key).copied()
    }

    /// Whether `key` has a stored value that is still to be deleted.
    pub fn is_removed(&self, key: &[u8]) -> bool {
        self.removed.contains(key)
    }

    /// The slot of each key, and the slots that are new.
    pub fn find_or_add(&mut self, keys: &Keys) -> (Vec<Slot>, Vec<Slot>) {
        let Self { index, keys: stored, free, .. } = self;
        let mut added = Vec::new();
        let slot_of = |(key, &hash): (&[u8], &u64)| {
            let is_key = |slot: &Slot| key_at(stored, *slot) == key;
            match index.entry(hash, is_key, |slot| keys::hash(key_at(stored, *slot))) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    let slot = free.pop().unwrap_or_else(|| {
                        stored.push(None);
                        stored.len() as Slot - 1
                    });
                    stored[slot as usize] = Some(KeyBuf::from_slice(key));
                    added.push(slot);
                    *entry.insert(slot).get()
                }
            }
        };
        (keys.packed().iter().zip(keys.hashes()).map(slot_of).collect(), added)
    }

    /// Marks `slots` as changed. Leaves in `added` only the keys that may have a stored value, which
    /// one that was removed since has not.
    pub fn touch(&mut self, slots: &[Slot], added: &mut Vec<Slot>) {
        self.flags.resize(self.keys.len(), 0);
        for &slot in slots {
            let flags = &mut self.flags[slot as usize];
            if *flags & DIRTY == 0 {
                *flags |= DIRTY;
                self.dirty.push(slot);
            }
        }
        if !self.removed.is_empty() {
            added.retain(|&slot| {
                let was_removed = self.removed.remove(key_at(&self.keys, slot));
                self.flags[slot as usize] |= if was_removed { STORED } else { 0 };
                !was_removed
            });
        }
    }

    pub fn mark_stored(&mut self, slots: &[Slot]) {
        self.flags.resize(self.keys.len(), 0);
        slots.iter().for_each(|&slot| self.flags[slot as usize] |= STORED);
    }

    pub fn remove(&mut self, slots: &[Slot]) {
        for &slot in slots {
            let Some(key) = self.keys[slot as usize].take() else { continue };
            if let Ok(entry) = self.index.find_entry(keys::hash(&key), |other| *other == slot) {
                entry.remove();
            }
            self.free.push(slot);
            // The slot stays dirty, so that its next key does not list it a second time.
            if let Some(flags) =
                self.flags.get_mut(slot as usize).filter(|flags| **flags & STORED != 0)
            {
                *flags &= !STORED;
                self.removed.insert(key);
            }
        }
    }

    /// The keys that were removed and the slots that have changed. They count as written from now on.
    pub fn take_changes(&mut self) -> (Packed, Vec<Slot>) {
        let mut changed = std::mem::take(&mut self.dirty);
        changed.retain(|&slot| {
            let is_used = self.keys[slot as usize].is_some();
            self.flags[slot as usize] = if is_used { STORED } else { 0 };
            is_used
        });
        (std::mem::take(&mut self.removed).iter().map(|key| &key[..]).collect(), changed)
    }
}
