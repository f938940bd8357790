# An implementation of turnstile.stl that speaks fcce's JSON Lines. An argument sets another fare.
use strict;
use warnings;
use JSON::PP;

$| = 1;    # Flush every line.
my $fare = shift // 3;
my $paid = 0;

sub reply { print encode_json(shift), "\n" }

sub output {
    my ($interaction, %parameters) = @_;
    reply({point => 'p', interaction => $interaction, parameters => \%parameters});
}

while (my $line = <STDIN>) {
    my $message = decode_json($line);
    if ($message->{reset}) {
        $paid = 0;
        reply({ready => JSON::PP::true, sync => JSON::PP::true});
    } elsif ($message->{sync}) {
        reply({idle => JSON::PP::true});
    } elsif ($message->{interaction} eq 'coin') {
        my $was_locked = $paid < $fare;
        $paid += $message->{parameters}{value};
        output('unlocked') if $was_locked && $paid >= $fare;
        output('refund', value => $paid - $fare) if $paid > $fare;
        $paid = $fare if $paid > $fare;
    } elsif ($paid == $fare) {
        $paid = 0;
        output('turned');
    } else {
        output('alarm');
    }
}
