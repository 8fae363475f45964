<?php

declare(strict_types=1);

namespace SLock\Torture\Upgrade;

use SLock\Testing\FastCgiRequest;
use SLock\Testing\Fpm;
use SLock\Testing\Php;
use SLock\Testing\Scratch;
use SLock\Torture\Event;
use SLock\Torture\Helper;
use SLock\Torture\Proc;

use function SLock\Testing\until;

/** An FPM pool of one worker that starts on the old library. It is upgraded as a package would: a new file, then a reload. */
final class Pool
{
    private readonly string $installed;
    private readonly Fpm $fpm;

    /** @var array<int, FastCgiRequest> */
    private array $requests = [];

    public function __construct(private readonly Trial $trial)
    {
        $this->installed = Scratch::dir() . '/libslock.so';
        symlink($trial->oldLibrary, $this->installed);
        $this->fpm = new Fpm(1, wrapper: Php::withLibrary($this->installed));
    }

    public function worker(): int
    {
        until('FPM has its worker', fn(): bool => Proc::children($this->fpm->process->pid) !== [], interval: 0.02);

        return Proc::children($this->fpm->process->pid)[0];
    }

    /** Keeps a few requests queued, without waiting for any. */
    public function visit(): void
    {
        for ($place = 0; $place < 3; $place++) {
            $request = $this->requests[$place] ?? null;
            if ($request === null || FastCgiRequest::answered([$request], 0) !== []) {
                $request?->finish();
                $this->requests[$place] = $this->fpm->request(dirname(__DIR__, 2) . '/requests/upgrade.php', ['trial' => Helper::encode($this->trial)]);
            }
        }
    }

    /** The reload kills the worker, in the middle of a request and often of a hold. */
    public function upgrade(): void
    {
        unlink($this->installed);
        symlink($this->trial->newLibrary, $this->installed);
        [$history, $old] = [$this->trial->history(), $this->worker()];
        $history->about($old, Event::Doomed);
        $this->fpm->process->signal(SIGUSR2);
        until('the old FPM worker has gone', static fn(): bool => Proc::status($old, 'PPid') === null);
        $history->about($old, Event::Dead);
    }

    /** Waits for the requests that were sent. */
    public function drain(): void
    {
        array_map(static fn(FastCgiRequest $request): string => $request->finish(), $this->requests);
    }
}
