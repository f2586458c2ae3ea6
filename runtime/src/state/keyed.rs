//! Keyed state: for each namespace, a hash index from keys to slots, and the values in columns.

use std::collections::BTreeMap;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::keys::{self, KeyBuf, Keys, Packed};
use crate::{Millis, Result};

/// A key's row in the [`Columns`] of its namespace. It is valid until the next call that takes keys.
pub type Slot = u32;

/// Separates states of the same key, as a window does. State without windows uses the default.
pub type Namespace = (Millis, Millis);

const PAGE_KEYS: usize = 4096;

/// The values of a keyed state, indexed by [`Slot`].
pub trait Columns: 'static {
    /// Grows to `slots` slots. New ones are empty.
    fn grow(&mut self, slots: usize);

    /// Empties `slots`, for other keys to use.
    fn reset(&mut self, slots: &[Slot]);
}

impl<T: Default + 'static> Columns for Vec<T> {
    fn grow(&mut self, slots: usize) {
        self.resize_with(slots, T::default);
    }

    fn reset(&mut self, slots: &[Slot]) {
        slots.iter().for_each(|&slot| self[slot as usize] = T::default());
    }
}

/// How far a [`KeyedState::scan`] has come.
#[derive(Default)]
pub struct Cursor(usize);

/// Some entries of a namespace.
pub struct Page<'a, C> {
    /// Their keys.
    pub keys: Keys,
    /// The slot of each key.
    pub slots: Vec<Slot>,
    /// Their values.
    pub columns: &'a C,
}

struct Table<C> {
    index: HashTable<Slot>,
    /// By slot; `None` where the slot is free.
    keys: Vec<Option<KeyBuf>>,
    free: Vec<Slot>,
    columns: C,
}

fn key_at(keys: &[Option<KeyBuf>], slot: Slot) -> &[u8] {
    keys[slot as usize].as_deref().unwrap_or_default()
}

/// A value for each namespace and key.
pub struct KeyedState<C> {
    tables: BTreeMap<Namespace, Table<C>>,
    new_columns: Box<dyn Fn() -> C>,
}

impl<C: Columns> KeyedState<C> {
    pub(crate) fn new(new_columns: Box<dyn Fn() -> C>) -> Self {
        Self { tables: BTreeMap::new(), new_columns }
    }

    /// The slot of each of `keys`, and the columns to read and change there. A new key starts empty.
    pub fn entries(&mut self, namespace: Namespace, keys: &Keys) -> Result<(Vec<Slot>, &mut C)> {
        let table = self.tables.entry(namespace).or_insert_with(|| Table {
            index: HashTable::new(),
            keys: Vec::new(),
            free: Vec::new(),
            columns: (self.new_columns)(),
        });
        let slots = find_or_add(&mut table.index, &mut table.keys, &mut table.free, keys);
        table.columns.grow(table.keys.len());
        Ok((slots, &mut table.columns))
    }

    /// Deletes the entries at `slots`.
    pub fn remove(&mut self, namespace: Namespace, slots: &[Slot]) {
        let Some(table) = self.tables.get_mut(&namespace) else { return };
        for &slot in slots {
            if let Some(key) = table.keys[slot as usize].take()
                && let Ok(entry) = table.index.find_entry(keys::hash(&key), |other| *other == slot)
            {
                entry.remove();
                table.free.push(slot);
            }
        }
        table.columns.reset(slots);
        if table.index.is_empty() {
            self.tables.remove(&namespace);
        }
    }

    /// Deletes all entries of a namespace.
    pub fn clear(&mut self, namespace: Namespace) {
        self.tables.remove(&namespace);
    }

    /// The namespaces that have entries, ascending.
    pub fn namespaces(&self) -> impl Iterator<Item = Namespace> {
        self.tables.keys().copied()
    }

    /// The next entries of a namespace that does not change meanwhile, in no particular order.
    pub fn scan(
        &mut self,
        namespace: Namespace,
        cursor: &mut Cursor,
    ) -> Result<Option<Page<'_, C>>> {
        let Some(table) = self.tables.get(&namespace) else { return Ok(None) };
        let used = (cursor.0..table.keys.len()).filter(|&slot| table.keys[slot].is_some());
        let slots: Vec<Slot> = used.take(PAGE_KEYS).map(|slot| slot as Slot).collect();
        let Some(&last) = slots.last() else { return Ok(None) };
        cursor.0 = last as usize + 1;
        let keys = slots.iter().map(|&slot| key_at(&table.keys, slot)).collect::<Packed>().into();
        Ok(Some(Page { keys, slots, columns: &table.columns }))
    }
}

/// The probing loop is free of generics, so that it is compiled once.
fn find_or_add(
    index: &mut HashTable<Slot>,
    stored: &mut Vec<Option<KeyBuf>>,
    free: &mut Vec<Slot>,
    keys: &Keys,
) -> Vec<Slot> {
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
                *entry.insert(slot).get()
            }
        }
    };
    keys.packed().iter().zip(keys.hashes()).map(slot_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(state: &mut KeyedState<Vec<u32>>, namespace: Namespace, keys: &[&str]) -> Vec<Slot> {
        let keys = keys.iter().map(|key| key.as_bytes()).collect::<Packed>().into();
        let (slots, counts) = state.entries(namespace, &keys).unwrap();
        slots.iter().for_each(|&slot| counts[slot as usize] += 1);
        slots
    }

    fn contents(state: &mut KeyedState<Vec<u32>>, namespace: Namespace) -> Vec<(String, u32)> {
        let (mut all, mut cursor) = (Vec::new(), Cursor::default());
        while let Some(page) = state.scan(namespace, &mut cursor).unwrap() {
            for (key, &slot) in page.keys.packed().iter().zip(&page.slots) {
                all.push((String::from_utf8_lossy(key).into(), page.columns[slot as usize]));
            }
        }
        all.sort();
        all
    }

    #[test]
    fn namespaces_are_separate_and_freed_slots_start_empty() {
        let mut state = KeyedState::new(Box::new(Vec::new));
        let slots = count(&mut state, (1, 1), &["a", "", "a"]);
        count(&mut state, (0, 5), &["a"]);
        state.remove((1, 1), &slots[..1]);
        count(&mut state, (1, 1), &["c", ""]);
        assert_eq!(contents(&mut state, (1, 1)), [(String::new(), 2), ("c".into(), 1)]);
        assert_eq!(state.namespaces().collect::<Vec<_>>(), [(0, 5), (1, 1)]);
        state.clear((0, 5));
        assert_eq!(contents(&mut state, (0, 5)), []);
    }
}
