//! Runs scripts in Lua 5.1 as Redis does. A thread keeps its Lua state and its compiled scripts from seed to seed.

use super::resp::{Bytes, Command, Reply, text};
use mlua::{Function, Lua, Table, Value, Variadic};
use std::cell::RefCell;
use std::rc::Rc;

/// Replacements in a script's text.
pub type Edits = &'static [(&'static str, &'static str)];

/// Some scripts are made up on the spot, and would pile up.
const MOST_COMPILED: usize = 200;

/// Returns a function that runs a script.
const PRELUDE: &str = r#"
local send = ...
local type, error, pcall, rawset, globals = type, error, pcall, rawset, _G
redis = {
  pcall = send,
  call = function(...)
    local reply = send(...)
    if type(reply) == 'table' and reply.err then error(reply) end
    return reply
  end,
  error_reply = function(text) return { err = text } end,
  status_reply = function(text) return { ok = text } end,
}
setmetatable(globals, {
  __index = function(_, name) error("Script attempted to access nonexistent global variable '" .. name .. "'", 2) end,
  __newindex = function() error('Attempt to modify a readonly table', 2) end,
})
return function(script, keys, arguments)
  rawset(globals, 'KEYS', keys)
  rawset(globals, 'ARGV', arguments)
  local ok, result = pcall(script)
  if ok or type(result) == 'table' then return result end
  error(result, 0)
end
"#;

pub struct Script {
    pub digest: String,
    source: Bytes,
    edits: Edits,
    function: Function,
}

/// Carries out the running script's `redis.call`.
type Handler = Box<dyn Fn(&[Bytes]) -> Reply>;

struct Interpreter {
    lua: Lua,
    runner: Function,
    compiled: RefCell<Vec<Rc<Script>>>,
}

thread_local! {
    static INTERPRETER: Interpreter = Interpreter::new().expect("Lua starts");
}

impl Interpreter {
    fn new() -> mlua::Result<Self> {
        let lua = Lua::new();
        lua.gc_set_pause(400);
        let send = lua.create_function(|lua, arguments: Variadic<Value>| {
            let reply = match arguments.iter().map(to_argument).collect::<Option<Command>>() {
                None => Reply::error("ERR Lua redis lib command arguments must be strings or integers"),
                Some(mut command) => {
                    command[0].make_ascii_uppercase();
                    lua.app_data_ref::<Handler>().expect("a script is running")(&command)
                }
            };
            to_lua(lua, reply)
        })?;
        let runner = lua.load(PRELUDE).call(send)?;
        Ok(Self { lua, runner, compiled: RefCell::default() })
    }
}

/// The digest is that of the text as it was sent, before the edits.
pub fn compile(source: &[u8], edits: Edits) -> Rc<Script> {
    INTERPRETER.with(|interpreter| {
        let mut compiled = interpreter.compiled.borrow_mut();
        if let Some(script) = compiled.iter().find(|known| known.source == source && known.edits == edits) {
            return Rc::clone(script);
        }
        let edited = edits.iter().fold(text(source).to_owned(), |source, (from, to)| source.replace(from, to));
        let function = interpreter.lua.load(edited).set_name("@user_script").into_function().expect("a valid script");
        let digest = sha1_smol::Sha1::from(source).digest().to_string();
        let script = Rc::new(Script { digest, source: source.to_vec(), edits, function });
        if compiled.len() == MOST_COMPILED {
            compiled.clear();
        }
        compiled.push(Rc::clone(&script));
        script
    })
}

impl Script {
    /// Panics at an error in the script's own code, which is a bug whatever the client would make of it.
    pub fn run(&self, keys: &[Bytes], arguments: &[Bytes], call: impl Fn(&[Bytes]) -> Reply + 'static) -> Reply {
        INTERPRETER.with(|Interpreter { lua, runner, .. }| {
            let list = |words: &[Bytes]| {
                let strings = words.iter().map(|word| lua.create_string(word).expect("Lua has memory"));
                lua.create_sequence_from(strings).expect("Lua has memory")
            };
            lua.set_app_data::<Handler>(Box::new(call));
            let result = runner.call((&self.function, list(keys), list(arguments)));
            lua.remove_app_data::<Handler>();
            to_reply(result.unwrap_or_else(|error| panic!("a script failed: {error}")))
        })
    }
}

fn to_argument(value: &Value) -> Option<Bytes> {
    let number = match value {
        Value::String(string) => return Some(string.as_bytes().to_vec()),
        Value::Integer(number) => *number as f64,
        Value::Number(number) => *number,
        _ => return None,
    };
    Some(if number.abs() < 1e17 { number.to_string() } else { format!("{number:e}") }.into())
}

fn to_lua(lua: &Lua, reply: Reply) -> mlua::Result<Value> {
    Ok(match reply {
        Reply::Nil => Value::Boolean(false),
        Reply::Int(number) => Value::Number(number as f64),
        Reply::Double(number) => Value::String(lua.create_string(number.to_string())?),
        Reply::Bulk(bytes) => Value::String(lua.create_string(bytes)?),
        Reply::Status(text) => Value::Table(lua.create_table_from([("ok", text)])?),
        Reply::Error(text) => Value::Table(lua.create_table_from([("err", text)])?),
        Reply::Array(items) | Reply::Set(items) | Reply::Map(items) | Reply::Scored(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            items.into_iter().try_for_each(|item| table.raw_push(to_lua(lua, item)?))?;
            Value::Table(table)
        }
        Reply::Push(_) | Reply::Several(_) => unreachable!("a script can't subscribe"),
    })
}

fn to_reply(value: Value) -> Reply {
    match value {
        Value::Boolean(true) => Reply::Int(1),
        Value::Integer(number) => Reply::Int(number),
        Value::Number(number) => Reply::Int(number as i64),
        Value::String(string) => Reply::Bulk(string.as_bytes().to_vec()),
        Value::Table(table) => table_to_reply(&table),
        _ => Reply::Nil,
    }
}

fn table_to_reply(table: &Table) -> Reply {
    let field = |name| table.raw_get::<Option<String>>(name).ok().flatten();
    let items = || Reply::Array(table.sequence_values().flatten().map(to_reply).collect());
    field("err").map(Reply::Error).or_else(|| field("ok").map(Reply::Status)).unwrap_or_else(items)
}
