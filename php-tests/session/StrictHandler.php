<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Adds the optional methods. Like Symfony's handlers, it fetches the data in validateId() and keeps it for read(). */
final class StrictHandler extends PlainHandler implements \SessionIdInterface, \SessionUpdateTimestampHandlerInterface
{
    private ?string $fetched = null;
    private int $created = 0;

    public function create_sid(): string
    {
        $this->announce('create_sid');

        return 'created' . ++$this->created;
    }

    public function validateId(string $id): bool
    {
        $this->announce('validateId', $id);
        $this->fetched = $this->load($id);

        return $this->fetched !== null;
    }

    public function read(string $id): string
    {
        [$fetched, $this->fetched] = [$this->fetched, null];
        $current = parent::read($id);

        return $fetched ?? $current;
    }

    public function updateTimestamp(string $id, string $data): bool
    {
        $this->announce('updateTimestamp', $id);

        return true;
    }
}
