/** Whole queries over the sample table `v` and the recorded rules' tables. Rows are compared in any order. */

export const QUERIES = `
select count(*), count(text1), count(int1, text1), count(distinct int1), count(distinct bool1, small1), count_if(bool1), count(*) filter (where bool2) from v
select sum(int1), sum(long1), sum(float1), sum(money1), sum(rate1), sum(numeric1), sum(distinct int1), try_sum(int1), avg(int1), avg(money1), avg(rate1), avg(distinct money1) from v
select min(double1), max(double1), min(text1), max(ts1), min(struct1), max(struct1), min(ints1), max(ints1), min(bool1), min_by(text1, id), max_by(text1, struct(int1, id)) from v
select bool_and(bool1), bool_or(bool1), bit_and(int1), bit_or(long1), bit_xor(int1), sort_array(collect_list(int1)), sort_array(collect_set(text1)), mode(id div 30) from v
select stddev(int1), stddev_pop(money1), variance(int1), var_pop(int1), skewness(int1), kurtosis(int1), corr(int1, id), covar_samp(int1, id), covar_pop(int1, id) from v
select id div 14, percentile(int1, 0.3), percentile(money1, array(0, 0.5, 1)), median(int1), percentile_approx(int1, 0.5), approx_percentile(small1, array(0.1, 0.9)), percentile_approx(date1, 0.25) from v group by 1
select percentile_cont(0.25) within group (order by int1), percentile_disc(0.25) within group (order by int1), percentile_disc(0.6) within group (order by id) from v
select count(*), count_if(bool1), sum(int1), avg(money1), max(text1), collect_list(int1), collect_set(int1), median(int1), stddev(int1), bool_and(bool1), first(int1), corr(id, int1) from v where id < 0
select id div 2, stddev(int1), var_pop(int1), skewness(int1), kurtosis(int1), covar_samp(id, int1) from v where id < 7 group by 1
select id div 3, skewness(int1), kurtosis(int1) from v where id < 9 group by 1
select id, first(int1), last(int1), first(int1, true), last(int1) ignore nulls from v group by id
select id, row_number() over (order by int1, id), rank() over (order by double1 desc), dense_rank() over (order by text1 nulls last), percent_rank() over (order by int1), cume_dist() over (order by struct1), ntile(3) over (order by id) from v
select id, lag(int1) over w, lead(int1, 2, -1) over w, lag(int1) ignore nulls over w, nth_value(int1, 2) over w, first(int1) over w, last(int1, true) over w from v window w as (partition by bool1 order by id)
select id, sum(int1) over (order by small1), avg(money1) over (order by id rows between 2 preceding and 1 following), count(*) over (order by int1 range between 3 preceding and current row), max(text1) over (partition by bool1), count(*) over (order by date1 range 31 preceding) from v
select bool1, sum(int1) total, rank() over (order by sum(int1)), sum(count(*)) over () from v group by bool1 having total > 0 or bool1 is null
select int1 % 3 as rest, count(*) n from v group by rest having count(distinct text1) > 1 order by n desc, rest limit 3
select upper(status), count(*) from t group by all
select max(qty) qty from t group by status having qty > 5
select qty + 1 as more, more * 2 from t
select distinct active, qty > 1 from t order by 1, 2 limit 4 offset 1
select id from t order by -qty, name desc, id limit 5
select * except (tags, addr), addr.* from (select id, tags, name, addr from t) where id < 4
select * from ref a join ref b using (code)
select code, a.code, b.code from (select * from ref where enabled) a full join (select * from ref where max_qty > 50) b using (code)
select * from (select id, country code from t) natural left join ref
select t.id, r.code from t right join ref r on t.country = r.code and t.qty > 2
select count(*) from t, ref cross join (select 1) where t.country = ref.code
select id from t anti join ref on country = code and qty < max_qty
select id, (select max(rate) from ref where code = country), (select count(*) from ref where code = country), exists (select 1 from ref where max_qty < qty) from t
select id, country in (select code from ref), country not in (select code from ref), qty not in (select max_qty from ref where max_qty > 0) from t
select id from t where not (country in (select code from ref) or qty > 3)
select id from t where (country, active) in (select code, enabled from ref)
select id from t where qty + age + id + \`order\` + 1 between (select min(max_qty) from ref) and (select max(max_qty) from ref)
select country from t group by country having count(*) > (select count(*) from ref where code = country)
select qty from t union select rate from ref
select qty, name from t union all select code, null from ref union all select 1, 'x'
select country from t intersect all select code from ref
(select country from t order by id limit 9) except select code from ref order by 1 limit 2
with a(k) as (select qty from t), b as (select k from a where k > 1), unused as (select * from ref) select count(*), sum(a.k) from a join b on a.k = b.k
select count(*) from (select max(qty) from t)
select id, median(int1) over (partition by bool1), percentile_approx(int1, 0.7) over (partition by bool1), size(collect_set(text1) over (order by id)) from v
select score, count(*) from t group by score
select count(*) from (select distinct status, active from t)
select id, posexplode(tags) from t
select id, explode_outer(attrs) as (k, v) from t
select id, p, tag, k from t lateral view outer posexplode(tags) a as p, tag lateral view explode(array(1, 2)) b as k where id < 9
select inline(array(struct1, struct2)) from v
select * from values (1, 'a'), (2.5, null) as given(n, s)
select e, i, transform(array(1, 2), x -> x + e), array_distinct(array(e, i, e)) from (select id e, qty i from t)
`
  .trim()
  .split("\n");
