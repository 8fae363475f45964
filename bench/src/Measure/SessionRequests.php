<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;
use SLock\Bench\Metric;
use SLock\Testing\FastCgiRequest;
use SLock\Testing\Fpm;
use SLock\Testing\Scratch;

use function SLock\Testing\now;

use const SLock\Testing\PATIENCE;

/** Parallel FPM requests that each add one to a counter in the same session, timed by their client. */
final class SessionRequests implements Measure
{
    public const PARALLEL = 8;
    private const PER_ROUND = 400;

    private readonly Fpm $fpm;

    /**
     * @param int $hold Microseconds asleep with the session open.
     * @param bool $inBursts True sends the next requests when all have ended; false, one whenever one ends.
     */
    public function __construct(
        private readonly int $hold,
        private readonly bool $inBursts,
    ) {
        $this->fpm = Requests::pool(self::PARALLEL);
    }

    public function prepare(Contender $contender): \Closure
    {
        $turn = $contender->turn("\$count = \$_SESSION['count'] ?? 0; usleep({$this->hold}); \$_SESSION['count'] = \$count + 1;");
        $script = Scratch::file('request.php', "<?php {$contender->load} {$contender->setup} session_id(\$_GET['name']); {$turn} echo \$count;");
        $this->send($script, bin2hex(random_bytes(16)), 4 * self::PARALLEL);

        return function () use ($script): array {
            [$id, $start] = [bin2hex(random_bytes(16)), now()];
            $times = $this->send($script, $id, self::PER_ROUND);
            $seconds = now() - $start;
            sort($times);

            return [
                Metric::RequestP99->value => $times[(int) (self::PER_ROUND * 0.99)],
                Metric::RequestMedian->value => $times[intdiv(self::PER_ROUND, 2)],
                Metric::Rate->value => self::PER_ROUND / $seconds,
                Metric::LostUpdates->value => (float) (self::PER_ROUND - Requests::send($this->fpm, $script, $id)),
            ];
        };
    }

    public function method(): string
    {
        return 'one session';
    }

    public function rounds(): int
    {
        return 3;
    }

    public function finish(): void
    {
        $this->fpm->stop();
    }

    /** @return list<float> The seconds that each request took. */
    private function send(string $script, string $id, int $count): array
    {
        [$sent, $sentAt, $running, $times] = [0, [], [], []];
        while (count($times) < $count) {
            $room = $this->inBursts && $running !== [] ? 0 : min(self::PARALLEL - count($running), $count - $sent);
            for (; $room > 0; $room--) {
                $sentAt[$sent] = now();
                $running[$sent++] = $this->fpm->request($script, ['name' => $id]);
            }
            $answered = FastCgiRequest::answered($running, (int) PATIENCE) ?: throw new \RuntimeException('FPM stayed silent.');
            foreach ($answered as $number => $request) {
                $body = $request->finish();
                $times[] = ctype_digit($body) ? now() - $sentAt[$number] : throw new \RuntimeException("A request failed: {$body}");
                unset($running[$number]);
            }
        }

        return $times;
    }
}
