//! Keyed state: for each namespace, a table of keys, and their values in columns.
//!
//! When a state with a disk is over its share of memory, it writes its changes back and drops all its
//! tables. A batch then fetches the keys that it misses with one read.

use std::collections::{BTreeMap, BTreeSet};

use super::backing::{Backing, Contents, Writer};
use super::segment::Entries;
use super::shelf::{Area, Span};
use super::table::KeyTable;
use super::{Keys, Namespace, Packed, Slot, StateRef, StateSetup, StoredColumns};
use crate::Result;
use crate::checkpoint::{Schema, StateKind};

/// Entries are encoded and scanned this many at a time, or fewer if they are large.
const PAGE_KEYS: usize = 4096;
const PAGE_BYTES: usize = 1 << 20;

/// An entry's memory is estimated from its encoded size, which is sampled now and then.
const BYTES_PER_SLOT: usize = 96;
const MEMORY_PER_ENCODED_BYTE: usize = 3;
const SAMPLE_KEYS: usize = 16;

/// How far a [`KeyedState::scan`] has come.
#[derive(Default)]
pub struct Cursor {
    slot: usize,
    /// Set if the scan reads the disk.
    span: Option<Span>,
}

/// Some entries of a namespace.
pub struct Page<'a, C> {
    /// Their keys.
    pub keys: Keys,
    /// The slot of each key.
    pub slots: Vec<Slot>,
    /// Their values.
    pub columns: &'a C,
}

/// The slot of each key that has one, and the columns that they are in.
type Found<'a, C> = (Vec<Option<Slot>>, &'a C);

struct Table<C> {
    keys: KeyTable,
    columns: C,
    /// Whether any of it was written, to disk or to a checkpoint.
    is_stored: bool,
    /// Whether the disk may have keys that are not in memory.
    is_partial: bool,
}

struct Tables<C> {
    by_namespace: BTreeMap<Namespace, Table<C>>,
    new_columns: Box<dyn Fn() -> C>,
    /// The sum of the tables' weights.
    weight: usize,
    encoded_entry_bytes: usize,
    keys_until_sample: usize,
}

/// A value for each namespace and key.
pub struct KeyedState<C> {
    tables: Tables<C>,
    backing: Backing,
    /// The namespace that is being scanned in memory, and so must stay there.
    scanned: Option<Namespace>,
    /// The values of the last page that was read from disk.
    page: Option<C>,
}

impl<C: StoredColumns> Tables<C> {
    fn table(&mut self, namespace: Namespace) -> &mut Table<C> {
        self.by_namespace.entry(namespace).or_insert_with(|| Table {
            keys: KeyTable::default(),
            columns: (self.new_columns)(),
            is_stored: false,
            is_partial: false,
        })
    }

    fn page_keys(&self) -> usize {
        (PAGE_BYTES / self.encoded_entry_bytes.max(1)).clamp(1, PAGE_KEYS)
    }

    /// Estimates the memory in use, before `coming` keys of `namespace` are touched.
    fn bytes(&mut self, namespace: Namespace, coming: usize) -> Result<usize> {
        self.keys_until_sample = self.keys_until_sample.saturating_sub(coming);
        if let Some(table) = self
            .by_namespace
            .get(&namespace)
            .filter(|table| self.keys_until_sample == 0 && !table.keys.is_empty())
        {
            let stride = table.keys.capacity().div_ceil(SAMPLE_KEYS);
            let slots: Vec<_> =
                (0..SAMPLE_KEYS).filter_map(|n| table.keys.used(n * stride).next()).collect();
            let bytes = table.keys.keys(&slots).bytes() + table.columns.encode(&slots)?.bytes();
            self.encoded_entry_bytes = bytes / slots.len();
            // Large values cost more to sample, so they are sampled less often.
            self.keys_until_sample = PAGE_KEYS.max(bytes / 8);
        }
        Ok(self.weight * (BYTES_PER_SLOT + MEMORY_PER_ENCODED_BYTE * self.encoded_entry_bytes))
    }
}

impl<C: StoredColumns> Table<C> {
    fn write(
        &self,
        namespace: Namespace,
        slots: &[Slot],
        page_keys: usize,
        write: Writer<'_>,
    ) -> Result<()> {
        slots.chunks(page_keys).try_for_each(|slots| {
            write(&Entries::of(namespace, self.keys.keys(slots), self.columns.encode(slots)?))
        })
    }
}

impl<C: StoredColumns> Contents for Tables<C> {
    fn write_changes(&mut self, write: Writer<'_>) -> Result<()> {
        let page_keys = self.page_keys();
        for (&namespace, table) in &mut self.by_namespace {
            let (removed, changed) = table.keys.take_changes();
            table.is_stored = true;
            self.weight -= removed.len();
            if !removed.is_empty() {
                let nothing = removed.iter().map(|_| &[][..]).collect();
                write(&Entries::of(namespace, removed, nothing))?;
            }
            table.write(namespace, &changed, page_keys, write)?;
        }
        Ok(())
    }

    fn forget_changes(&mut self) {
        for table in self.by_namespace.values_mut() {
            self.weight -= table.keys.take_changes().0.len();
            table.is_stored = true;
        }
    }

    fn write_all(&self, write: Writer<'_>) -> Result<()> {
        self.by_namespace.iter().try_for_each(|(&namespace, table)| {
            table.write(namespace, &table.keys.used(0).collect::<Vec<_>>(), self.page_keys(), write)
        })
    }
}

impl<C: StoredColumns> KeyedState<C> {
    pub(crate) fn open(
        setup: &mut StateSetup,
        name: &str,
        schema: Schema,
        new_columns: Box<dyn Fn() -> C>,
    ) -> Result<Self> {
        let tables = Tables {
            by_namespace: BTreeMap::new(),
            new_columns,
            weight: 0,
            encoded_entry_bytes: 0,
            keys_until_sample: 0,
        };
        let mut state = Self {
            tables,
            backing: setup.open(name, StateKind::Keyed, schema)?,
            scanned: None,
            page: None,
        };
        let Self { tables, backing, .. } = &mut state;
        setup.read_keyed(backing, |entries| {
            let mut start = 0;
            for run in entries.namespaces.chunk_by(Namespace::eq) {
                let (table, range) = (tables.table(run[0]), start..start + run.len());
                start = range.end;
                if backing.shelf.is_some() {
                    (table.is_stored, table.is_partial) = (true, true);
                    continue;
                }
                let keys =
                    range.clone().map(|row| entries.keys.get(row)).collect::<Packed>().into();
                let (slots, _) = table.keys.find_or_add(&keys);
                table.columns.grow(table.keys.capacity());
                table.columns.reset(&slots);
                let absent = table.fill(&slots, range.map(|row| entries.values.get(row)))?.1;
                table.keys.remove(&absent);
            }
            Ok(())
        })?;
        tables.by_namespace.retain(|_, table| table.is_partial || !table.keys.is_empty());
        for table in tables.by_namespace.values_mut() {
            tables.weight += table.keys.weight();
            if backing.tracks_changes() {
                table.keys.touch(&table.keys.used(0).collect::<Vec<_>>(), &mut Vec::new());
            }
        }
        Ok(state)
    }

    /// For [`crate::Operator::state`].
    pub fn as_state(&mut self) -> StateRef<'_> {
        StateRef { backing: &mut self.backing, contents: &mut self.tables }
    }

    /// The slot of each of `keys`, and the columns to read and change there. A new key starts empty.
    pub fn entries(&mut self, namespace: Namespace, keys: &Keys) -> Result<(Vec<Slot>, &mut C)> {
        if self.backing.is_limited()
            && self.backing.charge(self.tables.bytes(namespace, keys.hashes().len())?)?
        {
            self.evict()?;
        }
        self.more_entries(namespace, keys)
    }

    /// The slot of each of `keys` that has an entry, and the columns to read there. Nothing is added,
    /// and nothing counts as changed.
    pub fn read(&mut self, namespace: Namespace, keys: &Keys) -> Result<Option<Found<'_, C>>> {
        if self.backing.is_limited()
            && self.backing.charge(self.tables.bytes(namespace, keys.hashes().len())?)?
        {
            self.evict()?;
        }
        let Tables { by_namespace, weight, .. } = &mut self.tables;
        let Some(table) = by_namespace.get_mut(&namespace) else { return Ok(None) };
        let all = || keys.packed().iter().zip(keys.hashes());
        if let Some(shelf) = self.backing.shelf.as_ref().filter(|_| table.is_partial) {
            let is_missing = |&(key, &hash): &(&[u8], &u64)| {
                table.keys.find(key, hash).is_none() && !table.keys.is_removed(key)
            };
            let missing: BTreeSet<&[u8]> = all().filter(is_missing).map(|(key, _)| key).collect();
            if !missing.is_empty() {
                let values = shelf.read(namespace, missing.iter().copied())?;
                let found =
                    || missing.iter().zip(values.iter()).filter(|(_, value)| !value.is_empty());
                let before = table.keys.weight();
                let (slots, _) = table
                    .keys
                    .find_or_add(&found().map(|(key, _)| *key).collect::<Packed>().into());
                table.columns.grow(table.keys.capacity());
                table.fill(&slots, found().map(|(_, value)| value))?;
                table.keys.mark_stored(&slots);
                *weight += table.keys.weight() - before;
            }
        }
        Ok(Some((all().map(|(key, &hash)| table.keys.find(key, hash)).collect(), &table.columns)))
    }

    /// As [`KeyedState::entries`], but the slots that were given before stay valid. Nothing moves to disk for that.
    pub(super) fn more_entries(
        &mut self,
        namespace: Namespace,
        keys: &Keys,
    ) -> Result<(Vec<Slot>, &mut C)> {
        let before = self.tables.table(namespace).keys.weight();
        let Tables { by_namespace, weight, .. } = &mut self.tables;
        let table = by_namespace.get_mut(&namespace).expect("it was just made");
        let (slots, mut added) = table.keys.find_or_add(keys);
        table.columns.grow(table.keys.capacity());
        if self.backing.tracks_changes() {
            table.keys.touch(&slots, &mut added);
        }
        if let Some(shelf) =
            self.backing.shelf.as_ref().filter(|_| table.is_partial && !added.is_empty())
        {
            let values = shelf.read(namespace, table.keys.keys(&added).iter())?;
            let found = table.fill(&added, values.iter())?.0;
            table.keys.mark_stored(&found);
        }
        *weight = *weight + table.keys.weight() - before;
        Ok((slots, &mut table.columns))
    }

    fn evict(&mut self) -> Result<()> {
        self.backing.write_back(&mut self.tables)?;
        let Tables { by_namespace, new_columns, weight, .. } = &mut self.tables;
        for (_, table) in
            by_namespace.iter_mut().filter(|(namespace, _)| Some(**namespace) != self.scanned)
        {
            *weight -= table.keys.weight();
            *table = Table {
                keys: KeyTable::default(),
                columns: new_columns(),
                is_stored: true,
                is_partial: true,
            };
        }
        Ok(())
    }

    /// The columns that [`KeyedState::entries`] last gave for `namespace`.
    pub(super) fn columns(&mut self, namespace: Namespace) -> &mut C {
        &mut self.tables.table(namespace).columns
    }

    /// Deletes the entries at `slots`.
    pub fn remove(&mut self, namespace: Namespace, slots: &[Slot]) -> Result<()> {
        self.remove_keys(namespace, slots);
        match self.tables.by_namespace.get(&namespace) {
            Some(table) if table.keys.is_empty() && !table.is_partial => self.clear(namespace),
            _ => Ok(()),
        }
    }

    /// The same, but the namespace stays even if it is empty then.
    pub(super) fn remove_keys(&mut self, namespace: Namespace, slots: &[Slot]) {
        let Some(table) = self.tables.by_namespace.get_mut(&namespace) else { return };
        self.tables.weight -= table.keys.weight();
        table.keys.remove(slots);
        table.columns.reset(slots);
        self.tables.weight += table.keys.weight();
    }

    /// Lets the scanned namespace change and move to disk. The scan can go on later, but may then give
    /// entries a second time or as they were, and may miss new ones.
    pub(super) fn pause_scan(&mut self) {
        self.scanned = None;
    }

    /// Deletes all entries of a namespace.
    pub fn clear(&mut self, namespace: Namespace) -> Result<()> {
        let Some(table) = self.tables.by_namespace.remove(&namespace) else { return Ok(()) };
        self.tables.weight -= table.keys.weight();
        if table.is_stored { self.backing.clear(namespace) } else { Ok(()) }
    }

    /// The namespaces that have entries, ascending. One that was emptied key by key may be among them.
    pub fn namespaces(&self) -> impl Iterator<Item = Namespace> {
        self.tables.by_namespace.keys().copied()
    }

    /// The next entries of a namespace, in no particular order. Only one scan may be under way, and
    /// its namespace must not change meanwhile.
    pub fn scan(
        &mut self,
        namespace: Namespace,
        cursor: &mut Cursor,
    ) -> Result<Option<Page<'_, C>>> {
        let is_partial =
            self.tables.by_namespace.get(&namespace).is_some_and(|table| table.is_partial);
        if is_partial && cursor.span.is_none() {
            self.backing.write_back(&mut self.tables)?;
            cursor.span =
                self.backing.shelf.as_ref().map(|shelf| shelf.span(Area::State, Some(namespace)));
        }
        if let Some((shelf, span)) = self.backing.shelf.as_ref().zip(cursor.span.as_mut()) {
            let Entries { keys, values, .. } = shelf.next(span, PAGE_BYTES / 4)?;
            let slots: Vec<Slot> = (0..keys.len() as Slot).collect();
            let columns = self.page.insert((self.tables.new_columns)());
            columns.grow(slots.len());
            columns.decode(&slots, &values)?;
            return Ok((!slots.is_empty()).then(|| Page { keys: keys.into(), slots, columns }));
        }
        let Some(table) = self.tables.by_namespace.get(&namespace) else { return Ok(None) };
        let slots: Vec<Slot> = table.keys.used(cursor.slot).take(self.tables.page_keys()).collect();
        self.scanned = Some(namespace).filter(|_| !slots.is_empty());
        let Some(&last) = slots.last() else { return Ok(None) };
        cursor.slot = last as usize + 1;
        Ok(Some(Page { keys: table.keys.keys(&slots).into(), slots, columns: &table.columns }))
    }
}

impl<C: StoredColumns> Table<C> {
    /// Decodes `values` into empty `slots`. Returns the slots that got one, and those whose value is empty.
    fn fill<'v>(
        &mut self,
        slots: &[Slot],
        values: impl Iterator<Item = &'v [u8]>,
    ) -> Result<(Vec<Slot>, Vec<Slot>)> {
        let (mut found, mut absent, mut packed) = (Vec::new(), Vec::new(), Packed::default());
        for (&slot, value) in slots.iter().zip(values) {
            if value.is_empty() {
                absent.push(slot);
            } else {
                found.push(slot);
                packed.push(value);
            }
        }
        self.columns.decode(&found, &packed)?;
        Ok((found, absent))
    }
}
