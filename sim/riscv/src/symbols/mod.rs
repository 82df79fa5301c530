//! Names and source lines for addresses. Nothing is parsed until it is asked for.

mod demangle;
mod library;
mod unwind;

use std::cell::{OnceCell, RefCell};
use std::fmt;

use hashbrown::HashMap;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};
use swarmsim_machine::workload::{CallSite, Memory, SourceLocation, Variable};

use self::demangle::demangle;
pub use self::unwind::CallFrame;
use self::unwind::UnwindRule;

/// How many frames of libraries may lie between an allocation and the program.
const DEEPEST_LIBRARY_CALL: usize = 32;

const LONGEST_LINELESS_BYTES: u64 = 256;

const SEARCHED_STACK_BYTES: u64 = 16 << 10;

const NAME_BYTES_PER_FILE_BYTE: usize = 8;

type Lines = addr2line::Context<gimli::EndianArcSlice<gimli::LittleEndian>>;

struct Symbol {
    address: u64,
    bytes: u64,
    /// Mangled.
    name: String,
}

/// Whether to leave an instruction's frame in search of the program's own code, and how.
#[derive(Clone, Copy)]
struct Exit {
    is_library: bool,
    rule: Option<UnwindRule>,
}

pub struct Symbols {
    file: Vec<u8>,
    bias: u64,
    /// Sorted by address.
    functions: OnceCell<Vec<Symbol>>,
    lines: OnceCell<Option<Lines>>,
    exits: RefCell<HashMap<u64, Exit>>,
}

impl Symbols {
    pub fn new(file: &[u8], bias: u64) -> Self {
        let (functions, lines, exits) = Default::default();
        Self { file: file.to_vec(), bias, functions, lines, exits }
    }

    /// The demangled function that holds `address`, with any offset, or else the bare address.
    pub fn name(&self, address: u64) -> String {
        match self.function(address) {
            Some((name, 0)) => demangle(name),
            Some((name, offset)) => format!("{}+{offset:#x}", demangle(name)),
            None => format!("{address:#x}"),
        }
    }

    /// As [`name`](Self::name), with the file and line if the program has debugging information.
    pub fn position(&self, address: u64) -> String {
        match self.inlined_frames(address).first() {
            Some(SourceLocation { file: Some(file), line: Some(line), .. }) => {
                format!("{} ({file}:{line})", self.name(address))
            }
            _ => self.name(address),
        }
    }

    /// For a fault in a library, such as a failed assertion. glibc has neither lines nor unwind
    /// tables, so this takes the nearest return address on the stack whose call has a line.
    pub fn likely_caller(&self, frame: CallFrame, memory: &impl Memory) -> Option<String> {
        let has_line = |pc| self.inlined_frames(pc).first().is_some_and(|it| it.line.is_some());
        if has_line(frame.pc) {
            return None;
        }
        let stack = (0..SEARCHED_STACK_BYTES).step_by(8);
        let saved = stack.map_while(|offset| memory.load(frame.sp.checked_add(offset)?, 8));
        let is_return = |&word: &u64| unwind::follows_call(word, memory);
        let mut calls = frame.ra.into_iter().chain(saved).filter(is_return).map(|word| word - 1);
        calls.find(|&call| has_line(call)).map(|call| self.position(call))
    }

    /// An instruction that has no line, such as one moved out of a loop, takes the next one's.
    pub fn source_location(&self, address: u64) -> Option<SourceLocation> {
        let own = self.exact_location(address)?;
        if own.file.is_none() {
            return Some(own);
        }
        let start = |address| self.function(address).map(|(_, offset)| address - offset);
        let onward = (address..address.saturating_add(LONGEST_LINELESS_BYTES)).step_by(2);
        let lined = (onward.take_while(|&next| start(next) == start(address)))
            .find_map(|next| self.exact_location(next).filter(|location| location.line.is_some()));
        lined.or(Some(own))
    }

    /// Code that was inlined from a library's header counts as the line that called it.
    fn exact_location(&self, address: u64) -> Option<SourceLocation> {
        let frames = self.inlined_frames(address);
        let own = frames.iter().find(|frame| !library::holds_source(frame));
        let unlined = || SourceLocation { function: self.name(address), file: None, line: None };
        own.or(frames.first()).cloned().or_else(|| self.function(address).map(|_| unlined()))
    }

    /// Starts at the innermost instruction on the call stack that is the program's own, or failing
    /// that at the outermost that can be found.
    pub fn call_site(&self, frame: CallFrame, memory: &impl Memory) -> CallSite {
        let own = self.leave_libraries(frame, memory);
        let caller = self.exit(own.pc).rule.and_then(|rule| rule.caller(own, memory));
        let caller = caller.map(|caller| self.leave_libraries(caller, memory).pc);
        CallSite { instruction: own.pc, caller }
    }

    pub fn caller_location(&self, site: CallSite) -> Option<SourceLocation> {
        let frames = self.inlined_frames(site.instruction).into_iter();
        let inlining = frames.filter(|frame| !library::holds_source(frame)).nth(1);
        let is_start_up = |caller: &SourceLocation| caller.function.starts_with("__libc_start");
        inlining.or_else(|| self.source_location(site.caller?).filter(|it| !is_start_up(it)))
    }

    /// Sorted by address.
    pub fn variables(&self) -> Vec<Variable> {
        let variable = |symbol: Symbol| {
            let start = symbol.address.checked_add(self.bias)?;
            let bytes = start..start.checked_add(symbol.bytes)?;
            (!bytes.is_empty()).then(|| Variable { name: demangle(&symbol.name), bytes })
        };
        self.read_symbols(SymbolKind::Data).into_iter().filter_map(variable).collect()
    }

    fn leave_libraries(&self, frame: CallFrame, memory: &impl Memory) -> CallFrame {
        let caller = |&frame: &CallFrame| {
            let exit = Some(self.exit(frame.pc)).filter(|exit| exit.is_library)?;
            exit.rule.unwrap_or(UnwindRule::LEAF).caller(frame, memory)
        };
        std::iter::successors(Some(frame), caller)
            .take(DEEPEST_LIBRARY_CALL)
            .last()
            .unwrap_or(frame)
    }

    fn exit(&self, address: u64) -> Exit {
        // A misspeculating task's stack may hold any address, and those must not fill the table.
        let Some((function, _)) = self.function(address) else {
            return Exit { is_library: false, rule: None };
        };
        *self.exits.borrow_mut().entry(address).or_insert_with(|| {
            let frames = self.inlined_frames(address);
            let is_library = if frames.is_empty() {
                library::holds_function(function)
            } else {
                frames.iter().all(library::holds_source)
            };
            let rule = self.parse().and_then(|file| UnwindRule::read(&file, address - self.bias));
            Exit { is_library, rule }
        })
    }

    fn parse(&self) -> Option<ElfFile64<'_, LittleEndian>> {
        ElfFile64::parse(&self.file[..]).ok()
    }

    fn function(&self, address: u64) -> Option<(&str, u64)> {
        let address = address.checked_sub(self.bias)?;
        let functions = self.functions.get_or_init(|| self.read_symbols(SymbolKind::Text));
        let function = functions[..functions.partition_point(|f| f.address <= address)].last()?;
        let offset = address - function.address;
        (offset < function.bytes.max(1)).then_some((&function.name, offset))
    }

    fn read_symbols(&self, kind: SymbolKind) -> Vec<Symbol> {
        let Some(file) = self.parse() else { return Vec::new() };
        // Symbols can share a name, and a small file must not take the time or memory of many
        // copies of a long one.
        let mut room = NAME_BYTES_PER_FILE_BYTE * self.file.len();
        let mut symbols: Vec<_> = (file.symbols())
            .filter(|symbol| symbol.kind() == kind && symbol.is_definition())
            .map_while(|symbol| {
                let name = symbol.name_bytes().ok()?;
                room = room.checked_sub(name.len())?;
                let name = String::from_utf8_lossy(name).into_owned();
                Some(Symbol { address: symbol.address(), bytes: symbol.size(), name })
            })
            .collect();
        // Of aliases, the last is used: the shortest, which is `raise` rather than `__GI_raise`.
        symbols.sort_by_key(|symbol| (symbol.address, std::cmp::Reverse(symbol.name.len())));
        symbols
    }

    /// The functions that are inlined at `address`, innermost first, and then the one that holds it.
    fn inlined_frames(&self, address: u64) -> Vec<SourceLocation> {
        let found = || {
            let lines = self.lines.get_or_init(|| self.read_lines()).as_ref()?;
            lines.find_frames(address.checked_sub(self.bias)?).skip_all_loads().ok()
        };
        let Some(mut frames) = found() else { return Vec::new() };
        let locate = |frame: addr2line::Frame<'_, _>| {
            let location = frame.location?;
            let named = frame.function.and_then(|name| Some(demangle(&name.raw_name().ok()?)));
            let function = named.or_else(|| Some(demangle(self.function(address)?.0)))?;
            Some(SourceLocation {
                function,
                file: location.file.map(str::to_owned),
                line: location.line,
            })
        };
        std::iter::from_fn(|| frames.next().ok()?).filter_map(locate).collect()
    }

    fn read_lines(&self) -> Option<Lines> {
        let file = self.parse()?;
        let dwarf = gimli::Dwarf::load(|id| {
            let data =
                file.section_by_name(id.name()).map_or(Ok(&[][..]), |section| section.data());
            data.map(|data| gimli::EndianArcSlice::new(data.into(), gimli::LittleEndian))
        });
        Lines::from_dwarf(dwarf.ok()?).ok()
    }
}

impl fmt::Debug for Symbols {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Symbols").finish_non_exhaustive()
    }
}
