//! Names and source lines for addresses. Nothing is parsed until it is asked for.

use std::cell::OnceCell;
use std::fmt;

use addr2line::gimli;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};

struct Function {
    address: u64,
    bytes: u64,
    name: String,
}

pub struct Symbols {
    file: Vec<u8>,
    bias: u64,
    /// Sorted by address.
    functions: OnceCell<Vec<Function>>,
}

impl Symbols {
    pub fn new(file: &[u8], bias: u64) -> Self {
        Self { file: file.to_vec(), bias, functions: OnceCell::new() }
    }

    /// The demangled function that holds `address`, with any offset, or else the bare address.
    pub fn name(&self, address: u64) -> String {
        match self.function(address) {
            Some((name, 0)) => name,
            Some((name, offset)) => format!("{name}+{offset:#x}"),
            None => format!("{address:#x}"),
        }
    }

    /// As [`name`](Self::name), with the file and line if the program has debugging information.
    pub fn position(&self, address: u64) -> String {
        match self.source_line(address) {
            Some(line) => format!("{} ({line})", self.name(address)),
            None => self.name(address),
        }
    }

    fn parse(&self) -> Option<ElfFile64<'_, LittleEndian>> {
        ElfFile64::parse(&self.file[..]).ok()
    }

    fn function(&self, address: u64) -> Option<(String, u64)> {
        let address = address.checked_sub(self.bias)?;
        let functions = self.functions.get_or_init(|| self.read_functions().unwrap_or_default());
        let function = functions[..functions.partition_point(|f| f.address <= address)].last()?;
        let offset = address - function.address;
        let name = addr2line::demangle_auto(function.name.as_str().into(), None);
        (offset < function.bytes.max(1)).then(|| (name.into_owned(), offset))
    }

    fn read_functions(&self) -> Option<Vec<Function>> {
        let mut functions: Vec<_> = (self.parse()?.symbols())
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition())
            .filter_map(|symbol| {
                let name = symbol.name().ok()?.to_owned();
                Some(Function { address: symbol.address(), bytes: symbol.size(), name })
            })
            .collect();
        // Of aliases, the last is used: the shortest, which is `raise` rather than `__GI_raise`.
        functions
            .sort_by_key(|function| (function.address, std::cmp::Reverse(function.name.len())));
        Some(functions)
    }

    fn source_line(&self, address: u64) -> Option<String> {
        let file = self.parse()?;
        let dwarf = gimli::Dwarf::load(|id| {
            let data =
                file.section_by_name(id.name()).map_or(Ok(&[][..]), |section| section.data());
            data.map(|data| gimli::EndianSlice::new(data, gimli::LittleEndian))
        });
        let context = addr2line::Context::from_dwarf(dwarf.ok()?).ok()?;
        let location = context.find_location(address.checked_sub(self.bias)?).ok()??;
        Some(format!("{}:{}", location.file?, location.line?))
    }
}

impl fmt::Debug for Symbols {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Symbols").finish_non_exhaustive()
    }
}
