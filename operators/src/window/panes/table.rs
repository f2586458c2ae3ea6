//! A hash table of native keys that is filled by batch, and from which nothing is removed.
//!
//! A large table waits for memory on nearly every lookup. A general-purpose map takes two such waits for
//! each, one lookup after the other. Here an entry lies where its hash points, or just after, and those
//! places are read for a group of keys in one tight loop first, so that the waits overlap.

use std::hash::{BuildHasher, Hash};
use std::iter::Flatten;
use std::num::NonZeroU32;
use std::vec;

use foldhash::fast::RandomState;

const GROUP: usize = 64;

/// Up to so many slots the table is in the cache. It is then kept emptier, since a collision costs more
/// than the room.
const CACHED_SLOTS: usize = 1 << 14;

struct Entry<K, V> {
    hash: NonZeroU32,
    key: K,
    value: V,
}

pub(super) struct Entries<K, V>(Flatten<vec::IntoIter<Option<Entry<K, V>>>>);

impl<K, V> Iterator for Entries<K, V> {
    type Item = (K, V);

    #[inline]
    fn next(&mut self) -> Option<(K, V)> {
        self.0.next().map(|entry| (entry.key, entry.value))
    }
}

pub(super) struct Table<K, V> {
    /// None, or a power of two with at least one free.
    slots: Vec<Option<Entry<K, V>>>,
    len: usize,
    /// Each table's own, or filling one in the order of another would pile its entries up.
    hasher: RandomState,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { slots: Vec::new(), len: 0, hasher: RandomState::default() }
    }
}

fn home(hash: NonZeroU32, slots: usize) -> usize {
    ((u64::from(hash.get()) * slots as u64) >> 32) as usize
}

impl<K: Hash + Eq, V> Table<K, V> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.slots.iter().flatten().map(|entry| (&entry.key, &entry.value))
    }

    pub fn into_entries(self) -> Entries<K, V> {
        Entries(self.slots.into_iter().flatten())
    }

    /// Makes room for `len` entries.
    pub fn reserve(&mut self, len: usize) {
        let wanted = (4 * len).min(CACHED_SLOTS).max(len + len / 2 + 1);
        if wanted <= self.slots.len() {
            return;
        }
        let size = wanted.next_power_of_two();
        let empty = std::iter::repeat_with(|| None).take(size).collect();
        for entry in std::mem::replace(&mut self.slots, empty).into_iter().flatten() {
            let mut at = home(entry.hash, size);
            while self.slots[at].is_some() {
                at = (at + 1) & (size - 1);
            }
            self.slots[at] = Some(entry);
        }
    }

    /// Takes the next `count` of `keys`, each with the next of `items`. The item of a new key becomes its
    /// value by `first`, and any other is added to that.
    #[inline]
    pub fn fold<I>(
        &mut self,
        (keys, count): (&mut vec::IntoIter<K>, usize),
        items: &mut vec::IntoIter<I>,
        first: impl Fn(I) -> V,
        add: impl Fn(&mut V, I),
    ) {
        let mut hashes = [NonZeroU32::MIN; GROUP];
        for start in (0..count).step_by(GROUP) {
            let hashes = &mut hashes[..GROUP.min(count - start)];
            for (hash, key) in hashes.iter_mut().zip(keys.as_slice()) {
                *hash = NonZeroU32::MIN | (self.hasher.hash_one(key) >> 32) as u32;
            }
            self.reserve(self.len + hashes.len());
            let (size, slots) = (self.slots.len(), &mut self.slots[..]);
            if size > CACHED_SLOTS {
                let taken = hashes.iter().filter(|hash| slots[home(**hash, size)].is_some());
                std::hint::black_box(taken.count());
            }
            for ((&hash, key), item) in hashes.iter().zip(&mut *keys).zip(&mut *items) {
                let mut at = home(hash, size);
                loop {
                    match &mut slots[at] {
                        Some(entry) if entry.hash == hash && entry.key == key => {
                            break add(&mut entry.value, item);
                        }
                        Some(_) => at = (at + 1) & (size - 1),
                        free @ None => {
                            *free = Some(Entry { hash, key, value: first(item) });
                            self.len += 1;
                            break;
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn counts_as_a_map_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for keys in [1, 100, 30_000] {
            let (mut table, mut expected) = (Table::default(), BTreeMap::new());
            let items: Vec<_> = (0..50_000).map(|_| random.u32(..keys).to_string()).collect();
            items.iter().for_each(|key| *expected.entry(key.clone()).or_insert(0) += 1);
            let (mut ones, mut items) = (vec![1; items.len()].into_iter(), items.into_iter());
            while let left @ 1.. = items.len() {
                let count = random.usize(..300).min(left);
                table.fold((&mut items, count), &mut ones, |one| one, |sum, one| *sum += one);
                assert_eq!([items.len(), ones.len()], [left - count; 2]);
            }
            assert_eq!(table.len(), expected.len());
            assert!(table.into_entries().collect::<BTreeMap<_, _>>() == expected);
        }
    }
}
