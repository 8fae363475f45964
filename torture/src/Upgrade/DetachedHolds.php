<?php

declare(strict_types=1);

namespace SLock\Torture\Upgrade;

use SLock\Testing\Backend;
use SLock\Testing\Peer;
use SLock\Testing\Php;

use function SLock\Testing\between;
use function SLock\Testing\check;
use function SLock\Testing\now;
use function SLock\Testing\same;

/** Holds that one version detaches and the other finds. The constructor has the old version leave some behind. */
final class DetachedHolds
{
    private const TTL = 600.0;

    /** @var array<string, string> By name. */
    private array $tokens = [];

    /** @var array<string, int> By name. */
    private array $fences = [];

    private readonly float $began;

    public function __construct(private readonly Trial $trial)
    {
        $this->began = now();
        $old = $this->peer(upgraded: false);
        foreach (['adopted', 'released', 'shortened'] as $name) {
            $this->fences[$name] = $old->fence($old->lock($name));
            $this->tokens[$name] = $old->detach($name, self::TTL);
        }
        if (Backend::has('shared')) {
            $this->tokens['read'] = $old->detach($old->lockShared('read'), self::TTL);
        }
        $old->finish();
    }

    /** Once no process of the old version is left. */
    public function checkCarriedOver(): void
    {
        $new = $this->peer(upgraded: true);
        foreach ($this->tokens as $name => $token) {
            same(false, $new->tryLock($name), "taking '{$name}', which the old version detached");
            $left = $new->remainingDetached($name, $token) ?? 0.0;
            // RedLock allows a hundredth of a lease for clock drift.
            between((0.98 * self::TTL) - (now() - $this->began), self::TTL, $left, "the lease of '{$name}'");
            same(true, $new->extendDetached($name, $token, 2 * self::TTL), "extending '{$name}'");
            between(1.5 * self::TTL, 2 * self::TTL, $new->remainingDetached($name, $token) ?? 0.0, "the extended lease of '{$name}'");
        }
        same(false, $new->releaseDetached('released', $this->tokens['adopted']), "releasing with another hold's token");
        same(true, $new->adopt('adopted', $this->tokens['adopted']), 'adopting');
        same($this->fences['adopted'], $new->fence('adopted'), "the adopted hold's fence");
        same(true, $new->release('adopted'), 'releasing the adopted hold');
        same(true, $new->extendDetached('shortened', $this->tokens['shortened'], 0.1), 'shortening');
        foreach (array_diff_key($this->tokens, ['adopted' => 0, 'shortened' => 0]) as $name => $token) {
            same(true, $new->releaseDetached($name, $token), "releasing '{$name}'");
        }
        foreach ($this->tokens as $name => $token) {
            check($new->fence($new->lock($name)) > ($this->fences[$name] ?? 0), "the next fence of '{$name}' is larger");
            same([true, false], [$new->release($name), $new->adopt($name, $token)], "the spent token of '{$name}'");
        }
    }

    /** For a worker that was left out of the upgrade, or rolled back. */
    public function checkOldVersionRespectsNewHolds(): void
    {
        [$old, $new] = [$this->peer(upgraded: false), $this->peer(upgraded: true)];
        $fence = $new->fence($new->lock('chosen'));
        $new->detachAs('chosen', 'job 7', self::TTL);
        self::admits($old, 'chosen', readers: false, what: 'detached under a chosen token');
        same(true, $new->releaseDetached('chosen', 'job 7'), 'releasing by a chosen token');
        check($old->fence($old->lock('chosen')) > $fence, "the old version's next fence is larger");

        $fence = $new->fence($new->lock('handed back'));
        same(true, $old->adopt('handed back', $new->detach('handed back', self::TTL)), 'the old version adopting');
        same($fence, $old->fence('handed back'), 'the fence of the hold that the old version adopted');
        if (Backend::has('promotion')) {
            self::checkChangesOfMode($old, $new);
        }
    }

    private static function checkChangesOfMode(Peer $old, Peer $new): void
    {
        $old->lockShared($new->lockShared('index'));
        same(false, $new->promote('index', 0.05), 'promoting beside an old reader');
        $old->release('index');
        same(true, $new->promote('index'), 'promoting');
        $fence = $new->fence('index');
        self::admits($old, 'index', readers: false, what: 'promoted');

        $old->begin('lockShared', 'index');
        same(false, $old->speaks(0.1), 'an old reader getting past a promoted hold');
        same(true, $new->demote('index'), 'demoting');
        same(['index', true], [$old->result(), $old->release('index')], 'the old reader that waited for the demotion');
        self::admits($old, 'index', readers: true, what: 'demoted');

        $new->detachAs('index', 'reader 1', self::TTL);
        self::admits($old, 'index', readers: true, what: 'shared and detached under a chosen token');
        same(true, $new->releaseDetached('index', 'reader 1'), 'releasing the detached reader');
        check($old->fence($old->lock('index')) > $fence, "the old version's fence is above the promoted hold's");
    }

    /** Checks that the hold on that name keeps out the old version's writers, and whether it lets in its readers. */
    private static function admits(Peer $old, string $name, bool $readers, string $what): void
    {
        same(false, $old->tryLock($name), "an old writer getting past a hold that was {$what}");
        if (Backend::has('shared')) {
            same($readers, $old->tryLockShared($name) && $old->release($name), "an old reader joining a hold that was {$what}");
        }
    }

    private function peer(bool $upgraded): Peer
    {
        return new Peer($this->trial->arguments($upgraded), wrapper: $upgraded ? [] : Php::withLibrary($this->trial->oldLibrary));
    }
}
