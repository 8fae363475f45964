<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Runs tasks side by side under one of the schedulers that SLock yields to. */
final class Tasks
{
    /** @param 'swoole'|'revolt'|'sleep' $scheduler */
    public function __construct(
        private readonly string $scheduler,
    ) {}

    /**
     * Runs the code in a child for each scheduler that is at hand. There, $tasks is an object of this class.
     *
     * @param list<string|int|float> $args
     * @return \Generator<string, Child>
     */
    public static function children(string $code, array $args = []): \Generator
    {
        foreach (array_filter(['swoole' => env('SWOOLE_SO'), 'revolt' => env('REVOLT_AUTOLOAD'), 'sleep' => 'built in']) as $scheduler => $file) {
            $load = match ($scheduler) {
                'swoole' => 'Swoole\Coroutine::set(["hook_flags" => 0]);',
                'revolt' => 'require ' . var_export($file, true) . ';',
                'sleep' => '',
            };
            $ini = $scheduler === 'swoole' ? ['extension' => $file] : [];

            yield $scheduler => new Child("{$load} \$tasks = new SLock\\Testing\\Tasks('{$scheduler}'); {$code}", $args, $ini);
        }
    }

    /** As new_lock(), with a $sleep where the scheduler needs one. */
    public function lock(mixed ...$options): \SLock
    {
        return new_lock(...$options + ['sleep' => $this->callback()]);
    }

    /** @return ?\Closure(float): void */
    public function callback(): ?\Closure
    {
        return $this->scheduler === 'sleep' ? Loop::sleep(...) : null;
    }

    /** Starts the tasks in order, and returns once the scheduler has nothing left to do. */
    public function run(callable ...$tasks): void
    {
        match ($this->scheduler) {
            'swoole' => self::call('Swoole\Coroutine\run', static fn(): array => array_map(static fn(callable $task): mixed => self::call('go', $task), $tasks)),
            'revolt' => [array_map(static fn(callable $task): mixed => self::call('Revolt\EventLoop::queue', $task), $tasks), self::call('Revolt\EventLoop::run')],
            'sleep' => Loop::run(...$tasks),
        };
    }

    public function sleep(float $seconds): void
    {
        match ($this->scheduler) {
            'swoole' => self::call('Swoole\Coroutine::sleep', $seconds),
            'revolt' => self::delay($seconds),
            'sleep' => Loop::sleep($seconds),
        };
    }

    private static function delay(float $seconds): void
    {
        $suspension = self::call('Revolt\EventLoop::getSuspension');
        self::call('Revolt\EventLoop::delay', $seconds, static fn(): mixed => self::call([$suspension, 'resume']));
        self::call([$suspension, 'suspend']);
    }

    /**
     * Neither library is there for the linter to see.
     *
     * @param string|array{mixed, string} $function
     */
    private static function call(string|array $function, mixed ...$arguments): mixed
    {
        return is_callable($function) ? $function(...$arguments) : throw new \LogicException('The scheduler is not loaded.');
    }
}
