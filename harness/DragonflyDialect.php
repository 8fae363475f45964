<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Dragonfly. Scripts run in Lua 5.4 and may touch only the keys that they declare. INFO has no run_id. Needs lua5.4. */
final class DragonflyDialect extends Dialect
{
    /**
     * Reads [source, keys, arguments]. Writes each command that the script calls and reads its reply, and ends with a
     * push that holds the result. Scores reach a script as floats, and a float in the result stays one.
     */
    private const INTERPRETER = <<<'LUA'
        local function read()
          local kind, rest = (io.read('L') or os.exit()):match('^(.)(.*)\r\n')
          if kind == '+' then return { ok = rest } elseif kind == '-' then return { err = rest } end
          local number, items = tonumber(rest), {}
          if kind == ':' then return number elseif number < 0 then return false end
          if kind == '$' then return io.read(number + 2):sub(1, -3) end
          for at = 1, number do items[at] = read() end
          return items
        end

        local function encode(value)
          if math.type(value) == 'float' then return (',%.17g\r\n'):format(value) end
          if math.type(value) or value == true then return (':%d\r\n'):format(value == true and 1 or value) end
          if type(value) == 'string' then return '$' .. #value .. '\r\n' .. value .. '\r\n' end
          if not value then return '_\r\n' end
          if value.err or value.ok then return (value.err and '-' .. value.err or '+' .. value.ok) .. '\r\n' end
          local items = {}
          for at = 1, #value do items[at] = encode(value[at]) end
          return '*' .. #items .. '\r\n' .. table.concat(items)
        end

        redis, unpack = { error_reply = function(text) return { err = text } end }, table.unpack

        function redis.pcall(...)
          local words = table.pack(...)
          for at = 1, words.n do
            local word = words[at]
            assert(type(word) == 'string' or math.type(word), 'Lua redis() command arguments must be strings or integers')
            words[at] = math.type(word) == 'float' and ('%.17g'):format(word) or tostring(word)
          end
          io.stdout:write(encode(words)):flush()
          local reply = read()
          if words[1] == 'ZSCORE' and type(reply) == 'string' then return reply + 0.0 end
          for at = 2, words[#words] == 'WITHSCORES' and #reply or 0, 2 do reply[at] = reply[at] + 0.0 end
          return reply
        end

        function redis.call(...)
          local reply = redis.pcall(...)
          return type(reply) == 'table' and reply.err and error(reply.err, 0) or reply
        end

        while true do
          local source
          source, KEYS, ARGV = unpack(read())
          local script, mistake = load(source)
          local ran, result = pcall(script or error, not script and mistake or nil)
          io.stdout:write('>1\r\n', encode(not ran and { err = 'ERR Error running script: ' .. result } or result)):flush()
        end
        LUA;

    private ?RespStream $lua = null;

    /** Scripts see RESP2, whatever the client speaks. */
    private ?RespStream $data = null;

    /** @var resource|false The interpreter, which ends when this is freed. */
    private mixed $process = false;

    protected function answer(string $command, array $words): string
    {
        return match (true) {
            $command === 'INFO' => $this->infoWithout('run_id|server_time_usec|master_replid2|second_repl_offset', $words),
            $command === 'CLIENT' && strtoupper($words[1]) === 'INFO' => "-ERR Unknown subcommand or wrong number of arguments for 'INFO'. Try CLIENT HELP.\r\n",
            $command === 'EVAL', $command === 'EVALSHA' => $this->evaluate($command, $words),
            default => $this->pass($words),
        };
    }

    /**
     * The shard's script cache says which scripts are known, so that a restart and SCRIPT FLUSH forget them.
     *
     * @param list<string> $words
     */
    private function evaluate(string $command, array $words): string
    {
        $turn = fopen("{$this->dir}/turn", 'ce') ?: throw new \RuntimeException('Cannot take a turn.');
        flock($turn, LOCK_EX);
        if ($command === 'EVAL') {
            $this->pass(['SCRIPT', 'LOAD', $words[1]]);
            file_put_contents("{$this->dir}/" . sha1($words[1]), $words[1]);
        } elseif (!str_contains($this->pass(['SCRIPT', 'EXISTS', $words[1]]), ':1')) {
            return "-NOSCRIPT No matching script. Please use EVAL.\r\n";
        }
        $source = $command === 'EVAL' ? $words[1] : (string) file_get_contents("{$this->dir}/{$words[1]}");

        return $this->run($source, self::keys($words), array_slice($words, 3 + (int) $words[2]));
    }

    /**
     * @param list<string> $keys
     * @param list<string> $arguments
     */
    private function run(string $source, array $keys, array $arguments): string
    {
        [$lua, $data] = [$this->lua ??= $this->startLua(), $this->data ??= $this->open(0)];
        $lua->write("*3\r\n" . RespStream::bulk($source) . RespStream::encode($keys) . RespStream::encode($arguments));
        while (($call = $lua->read())[0] !== '>') {
            if (array_diff(self::keys(RespStream::words($call)), $keys) === []) {
                $data->write($call);
                $lua->write($data->read());
            } else {
                $lua->write("-ERR script tried accessing undeclared key\r\n");
            }
        }

        return substr($call, strlen(">1\r\n"));
    }

    private function startLua(): RespStream
    {
        $pipes = [];
        $this->process = proc_open(['lua5.4', '-e', self::INTERPRETER], [['pipe', 'r'], ['pipe', 'w']], $pipes);

        /** @var array{resource, resource} $pipes */
        return new RespStream($pipes[1], $pipes[0]);
    }
}
