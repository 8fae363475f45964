<?php

declare(strict_types=1);

namespace SLock\Torture;

/** Numbers in a file, with nothing but the lock to protect them. */
final class PlainCounter implements Counter
{
    /** @var resource */
    private mixed $file;

    public function __construct(string $path)
    {
        $this->file = fopen($path, 'c+e') ?: throw new \RuntimeException("Cannot write {$path}.");
        stream_set_read_buffer($this->file, 0);
    }

    public function read(int $name, int $fence): int
    {
        fseek($this->file, $name * 16);

        return (int) fread($this->file, 16);
    }

    public function write(int $name, int $fence, int $value): int
    {
        fseek($this->file, $name * 16);
        fwrite($this->file, str_pad((string) $value, 16));

        return $value;
    }
}
