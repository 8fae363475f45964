<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Keeps sessions in files without locking them, and has none of the optional methods. */
class PlainHandler implements \SessionHandlerInterface
{
    private string $folder = '';

    /** @param ?\Closure(string, ?string): mixed $before Is given each call's method and session id. */
    public function __construct(
        private readonly ?\Closure $before = null,
    ) {}

    public function open(string $path, string $name): bool
    {
        $this->announce('open');
        $this->folder = $path;

        return true;
    }

    public function read(string $id): string
    {
        $this->announce('read', $id);

        return $this->load($id) ?? '';
    }

    public function write(string $id, string $data): bool
    {
        $this->announce('write', $id);

        return file_put_contents("{$this->folder}/sess_{$id}", $data) !== false;
    }

    public function destroy(string $id): bool
    {
        $this->announce('destroy', $id);

        return $this->load($id) === null || unlink("{$this->folder}/sess_{$id}");
    }

    public function close(): bool
    {
        $this->announce('close');

        return true;
    }

    public function gc(int $max_lifetime): int
    {
        $this->announce('gc');

        return 3;
    }

    protected function announce(string $method, ?string $id = null): void
    {
        $this->before?->__invoke($method, $id);
    }

    protected function load(string $id): ?string
    {
        clearstatcache();

        return is_file("{$this->folder}/sess_{$id}") ? (string) file_get_contents("{$this->folder}/sess_{$id}") : null;
    }
}
