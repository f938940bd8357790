/* N states and FAN * N + REST transitions, for FAN from 1 to 7. */
int at;
#define HOP(k) :: d_step{ k<=FAN || (k==FAN+1 && at<REST); at=(at+k)%N }
active proctype ring(){ end: do HOP(1) HOP(2) HOP(3) HOP(4) HOP(5) HOP(6) HOP(7) HOP(8) od }
